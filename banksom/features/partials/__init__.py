"""Client-month partials: what a window needs to know of one client in one month."""

from banksom.features.partials.store import Partials, build_bucket, plan_partials

__all__ = ["Partials", "build_bucket", "plan_partials"]
