"""The one source of a bank's types, channels, categories, features, topics and words."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from copy import copy
from fnmatch import fnmatchcase
from typing import Self

from banksom.catalogue.channels import CHANNEL_OF_TYPE, EVENT_TYPES, NON_FLOW_TYPES, channels_of
from banksom.catalogue.features import Feature, standard_features
from banksom.catalogue.topics import Topic, topic_of_own, topics_of
from banksom.catalogue.traits import Trait, trait_of_own, traits_of

__all__ = ["STANDARD", "Catalogue", "Feature", "column_key", "column_name", "feature_name"]


class Catalogue(Mapping[str, Feature]):
    """Features by name. `settings.features.catalogue` has those that the settings define."""

    def __init__(self, channels: Mapping[str, str] = {}, exclude: Iterable[str] = ()) -> None:
        self.channels = channels_of(channels)
        self.channel_of_type = CHANNEL_OF_TYPE | {code.lower(): code for code in self.channels}
        self.types = (*self.channel_of_type, *NON_FLOW_TYPES, *EVENT_TYPES)
        self.exclude = tuple(exclude)
        self.topics, self.traits = topics_of(self.channels), traits_of(self.channels)
        self._features = {each.name: each for each in standard_features(self.channels)}
        self._topics = {
            name: next(topic for topic in self.topics if re.fullmatch(topic.features, name))
            for name in self._features
        }

    def __getitem__(self, name: str) -> Feature:
        return self._features[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)

    def adding(self, features: Iterable[Feature]) -> Self:
        """With the bank's own features, or those of its categories and client columns."""
        new = {feature.name: feature for feature in features}
        topics: dict[str, Topic] = {name: topic_of_own(each) for name, each in new.items()}
        traits: list[Trait | None] = [trait_of_own(each) for each in new.values()]
        larger = copy(self)
        larger._features, larger._topics = self._features | new, self._topics | topics
        larger.topics = [*self.topics, *dict.fromkeys(topics.values())]
        larger.traits = [*self.traits, *filter(None, traits)]
        return larger

    def topic_of(self, name: str) -> Topic:
        return self._topics[name]

    def excluding(self, name: str) -> list[str]:
        """The patterns that exclude a feature or a client column, whatever their letter case."""
        return [p for p in self.exclude if fnmatchcase(name.lower(), feature_name(p).lower())]

    def available(self, inputs: Set[str]) -> list[Feature]:
        return [f for f in self.values() if inputs >= {*f.needs} and not self.excluding(f.name)]

    def absent(self, inputs: Set[str]) -> dict[str, list[str]]:
        """The features that cannot be computed, and the inputs that they lack."""
        lacking: dict[str, list[str]] = {
            name: sorted({*each.needs} - inputs) for name, each in self.items()
        }
        return {
            name: needs for name, needs in lacking.items() if needs and not self.excluding(name)
        }


STANDARD = Catalogue()


def column_key(name: str) -> str:
    """Headers match whatever their case, padding and word separator."""
    return re.sub(r"[\s_-]+", "_", name.strip("\ufeff").strip().casefold())


def column_name(feature: str, horizon: int) -> str:
    return f"{feature}_L{horizon}M"


def feature_name(column: str) -> str:
    """`Val_CW_L3M` gives `Val_CW`."""
    return re.sub(r"_L\d+M$", "", column)
