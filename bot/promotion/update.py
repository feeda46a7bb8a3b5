"""The pins that `render --update` moves."""

from collections.abc import Collection
from typing import NamedTuple

from bot.config.scopes import Scope, scopes
from bot.errors import UnresolvedError
from bot.git.history import History
from bot.git.repository import Repository
from bot.images.resolve import images_named
from bot.plan.evaluate import Evaluator
from bot.plan.lock import Slot
from bot.plan.pins import PinChoices
from bot.plan.rendering import Rendering
from bot.plan.scope import NoPinYet
from bot.promotion.history import PinHistory
from bot.promotion.lookups import Lookups, look_up
from bot.promotion.offers import Offers
from bot.trees.commit import CommitTree


class Updated(NamedTuple):
    rendering: Rendering
    # For each image whose look-up failed, the reason.
    failures: dict[str, str]


def history_of_checkout(evaluator: Evaluator) -> PinHistory | None:
    project = evaluator.project
    repository = Repository(project.root)
    head = repository.commit_of("HEAD") if project.in_git else None
    return PinHistory(project, History.offline(repository), CommitTree(repository, head)) if head else None


def evaluate_with(
    evaluator: Evaluator, only: Collection[Scope] | None, chosen: PinChoices, lookups: Lookups
) -> Rendering:
    """Evaluate, and give a failed look-up as the reason where that leaves an image with no pin."""
    try:
        return evaluator.evaluate(only, chosen)
    except NoPinYet as error:
        for slot, reason in lookups.failures.items():
            if slot.image in error.images:
                raise UnresolvedError(f"image `{slot.image}` has no pin, and its look-up failed: {reason}") from error
        raise


def update(evaluator: Evaluator, only: Collection[Scope] | None, named: Collection[str]) -> Updated:
    """Naming an environment skips its `after`. Naming an image moves it even to a pin that was taken back."""
    project = evaluator.project
    config = project.config
    images = images_named(named, config.images, project.config_name)
    wanted = scopes(config) if only is None else only
    lookups = look_up(project, evaluator.lock, wanted, images)
    offers = Offers(evaluator, lookups, history_of_checkout(evaluator) if config.has_lanes else None)
    offered = {
        slot: offers.offer(slot, at_once=only is not None, even_if_taken_back=bool(named))
        for slot in (Slot(image, scope) for scope in wanted for image in images)
    }
    chosen = {slot: offer.pin for slot, offer in offered.items() if offer.pin}
    rendering = evaluate_with(evaluator, only, PinChoices(chosen, lookups.pins), lookups)
    in_use = {slot: offer for slot, offer in offered.items() if slot in rendering.lock.pins}
    return Updated(rendering, {slot.image: offer.failure for slot, offer in in_use.items() if offer.failure})
