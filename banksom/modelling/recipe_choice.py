"""The default, "stable", is the mixture recipe, unless it finds no personas that recur."""

from statistics import fmean

from banksom.modelling.model import Model
from banksom.modelling.trials import Trials
from banksom.records import RecipeChoice
from banksom.settings import Settings
from banksom.settings.model import RecipeName

LEAST_GAIN = 0.03
STABLE_ENOUGH = 0.85
MIXTURE_KS = range(3, 9)
BEST_KS = 3
"""At a wrong K the personas are merged or cut by chance, and one K alone may be lucky."""
KMEANS_K = 5
KMEANS_STABLE = 0.8
KMEANS_LEAD = 0.175
"""The mixture is the truer of the two, so k-means must be far more stable."""
FEW_CLIENTS, KMEANS_LEAD_WITH_FEW = 600, 0.05
"""With so few, a mixture of many near ties is now and then stable by luck."""
STANDING_BONUS = 0.1


def choose_recipe(
    settings: Settings, mixture: Trials, standing: Model | None
) -> tuple[Trials, RecipeChoice | None]:
    """The trials of the recipe that the fits will use, and why, if the settings leave it open."""

    def trials_of(recipe: RecipeName) -> Trials:
        is_done = (recipe, settings) == (mixture.recipe, mixture.settings)
        return mixture if is_done else Trials(settings, mixture.catalogue, mixture.clients, recipe)

    if not leaves_a_choice(settings):
        return trials_of(settings.model.recipe), None
    kmeans = trials_of("kmeans")
    objection = _objection(mixture, kmeans, standing.chosen_recipe if standing else None)
    if objection:
        return kmeans, RecipeChoice("kmeans", f"This month's fits use k-means: {objection}.")
    return trials_of("mixture"), RecipeChoice("mixture", "This month's fits use the mixture.")


def _objection(mixture: Trials, kmeans: Trials, before: RecipeName | None) -> str | None:
    """Neither is judged at the K that is asked for, so that the choice does not depend on it."""
    if not (mixture.halves and finds_personas(mixture)):
        return "the mixture finds no personas"
    bonus = STANDING_BONUS * ((before == "mixture") - (before == "kmeans"))
    are_few, gains = len(mixture.clients) < FEW_CLIENTS, mixture.gains
    own_k = max(gains, key=gains.__getitem__)
    if not are_few and (mixture.between_halves(own_k) or 0) + bonus >= STABLE_ENOUGH:
        return None
    if (compact := kmeans.between_halves(KMEANS_K) or 0) <= KMEANS_STABLE:
        return None
    personas = fmean(sorted(mixture.between_halves(k) or 0 for k in MIXTURE_KS)[-BEST_KS:])
    lead = KMEANS_LEAD_WITH_FEW if are_few else KMEANS_LEAD
    if compact <= personas + bonus + lead:
        return None
    return (
        f"between halves of the clients, its segments agree at {compact:.2f}, "
        f"and the mixture's personas at {personas:.2f}"
    )


def leaves_a_choice(settings: Settings) -> bool:
    return settings.model.recipe == "stable" and settings.model.method is None


def finds_personas(mixture: Trials) -> bool:
    return max(mixture.gains.values()) > LEAST_GAIN
