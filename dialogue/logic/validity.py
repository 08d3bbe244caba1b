"""Validity and entailment. A countermodel counts only once the model checker has confirmed it."""

from collections.abc import Iterable
from ctypes import ArgumentError

from msgspec import Struct

from dialogue.core.budget import Budget, Spent
from dialogue.core.terms import Term
from dialogue.logic import formulas
from dialogue.logic.checker import Truth
from dialogue.logic.countermodel import Draft
from dialogue.logic.graph import Graph
from dialogue.logic.model import Model
from dialogue.logic.search import Search, World


class Validity(Struct, frozen=True):
    valid: bool | None  # None if it is unknown
    countermodel: Model | None = None
    world: str | None = None  # of the countermodel: the premises hold there, and the conclusion fails
    reason: str | None = None  # why it is unknown


def valid(formula: Term, timeout: float = 60) -> Validity:
    return entails([], formula, timeout)


def entails(premises: Iterable[Term], conclusion: Term, timeout: float = 60) -> Validity:
    """Whether the conclusion holds at each world, of any model, where all the premises do."""
    if isinstance(premises, str):
        raise TypeError("the premises must be a list of formulas")
    budget = Budget(timeout)
    try:
        model = _satisfy([*map(formulas.formula, premises), ("not", formulas.formula(conclusion))], budget)
    except Spent as spent:
        return Validity(None, reason=str(spent))
    except (KeyboardInterrupt, ArgumentError) as error:
        if "KeyboardInterrupt" not in repr(error):  # ctypes wraps one that arrives as it calls z3
            raise
        return Validity(None, reason="the run was interrupted")
    except (MemoryError, RecursionError):
        return Validity(None, reason="the memory ran out")
    return Validity(False, model, model.worlds[0]) if model else Validity(True)


def _satisfy(terms: list[Term], budget: Budget) -> Model | None:
    """A model in whose first world they all hold."""
    graph = Graph()
    literals = [graph.add(term) for term in terms]
    search = Search(graph, budget)
    while isinstance(root := search.find(literals), World):
        draft = Draft(search, root)
        if accidents := set(draft.accidents()):
            search.accompany(accidents)
            continue
        model = draft.model()
        if not Truth(model, ("and", *terms)).holds(model.worlds[0]):
            raise AssertionError("the model checker does not confirm the countermodel")
        return model
    return None
