"""An instance in Promela, so that SPIN can check us: a bit a row, and a d_step a ground move."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, assert_never

from dialogue.core import expressions as x
from dialogue.core.budget import Budget, Spent
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.options import option
from dialogue.referee.program import Program
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground.formulas import Cell, Formula, Node, Number
from dialogue.verify.ground.model import GroundMove, Model
from dialogue.verify.instance import Instance
from dialogue.verify.results import in_words
from dialogue.verify.start import Start
from dialogue.verify.vocabulary import Vocabulary

_HEAD = """\
/* {title}
 *
 * The number of states, no-deadlock, and each `always` (an assertion fails):
 *     spin -a FILE && cc -O2 -DSAFETY -o pan pan.c && ./pan -m10000000
 * Add -DCOUNT to `spin` to leave the assertions out, so that the search goes on past a violation.
 *
 * terminates (a non-progress cycle is a dialogue that goes on for ever):
 *     spin -DCOUNT -a FILE && cc -O2 -DNP -o pan pan.c && ./pan -l -m10000000
 */
"""
_SECONDS, _MEBIBYTES, _CHARACTERS = 120, 2048, 1_000_000


def export(program: Program, start: Start, sizes: Mapping[str, Any]) -> str:
    rules = program.rules
    if lacking := start.open(rules):
        remedy = f"give {option('set')} or {option('facts')}"
        raise DialogueError(f"an export needs a value for {listed(lacking, 'and')}: {remedy}")
    vocabulary = Vocabulary(rules, start, rules.claims.properties)
    instance = Instance(vocabulary, vocabulary.read_sizes(sizes))
    try:
        model = Model(program, instance, Budget(_SECONDS, _MEBIBYTES), inputs=False)
        return "".join(f"{line}\n" for line in _Writer(model).lines())
    except Spent as spent:
        raise DialogueError(f"this instance is too large to export: {spent}") from None


class _Writer:
    def __init__(self, model: Model) -> None:
        self.model, self.instance, self.rules = model, model.instance, model.instance.rules
        # The number keeps names apart, whatever is left of the spec's text.
        self.names = {c: f"{_word([c.name, *c.row], 'x')}_{n}" for n, c in enumerate(model.cells)}
        self.written: dict[Node, str] = {}

    def lines(self) -> Iterator[str]:
        bounds = [f"{name}: {said}" for name, said in self.instance.bounds.items()]
        title = "; ".join([f"{self.rules.name} with {in_words(self.instance.sizes)}", *bounds])
        yield _HEAD.format(title=re.sub(r"[^\w .,;:()+-]", "?", title, flags=re.ASCII))
        for cell, name in self.names.items():
            yield f"{_type(cell)} {name} = {self._text(self.model.start[cell])};"
        moves = [move for move in self.model.moves if move.inside is not False]
        yield from (f"hidden int next{n};" for n in range(max((len(m.updates) for m in moves), default=0)))
        yield from ("", "active proctype dialogue() {", "end:", "  do")
        yield from map(self._move, moves)
        # SPIN leaves a variable out of its states unless something reads it.
        yield from (f"  :: false && {name}" for name in self.names.values())
        yield from ("  :: false", "#ifndef COUNT", *self._assertions(), "#endif", "  od", "}")

    def _assertions(self) -> Iterator[str]:
        """`timeout` is true where no move can be made here; that serves unless some are unsure, or leave."""
        moves, going = self.model.moves, self.model.formula(x.negate(self.rules.may_stop))
        if all(move.sure is move.possible for move in moves):
            leaving = f.some(f.both(move.possible, f.negation(move.inside)) for move in moves)
            stuck = f"timeout && {self._text(f.both(going, f.negation(leaving)))}"
        else:
            stuck = self._text(f.both(going, f.negation(f.some(move.sure for move in moves))))
        yield f"  :: atomic {{ {stuck} -> assert(false) }}  /* no-deadlock */"
        for claim in self.rules.claims.properties:
            if claim.kind == "always":
                broken = self._text(self.model.formula(x.negate(claim.condition)))
                yield f"  :: d_step {{ {broken} -> assert(false) }}  /* {_word([claim.name], '')} */"

    def _move(self, move: GroundMove) -> str:
        """Effects all read the old state, so one that reads what another writes is computed first."""
        first, then = [], []
        for n, (cell, value) in enumerate(move.updates.items()):
            text = self._text(value)
            if any(node in move.updates and node is not cell for node in f.nodes(value)):
                first.append(f"next{n} = {text}")
                text = f"next{n}"
            then.append(f"{self.names[cell]} = {text}")
        guard, body = self._text(f.both(move.possible, move.inside)), "; ".join(first + then) or "skip"
        return (
            f"  :: d_step {{ {guard} -> {body} }}  /* {_word([move.locution, *move.values.values()], '')} */"
        )

    def _text(self, formula: Formula | Number) -> str:
        if any(abs(end) >= 2**31 for end in f.bounds(formula)):
            raise DialogueError(
                f"this instance has numbers past 2^31, which SPIN cannot hold; try {option('size', 'Int=N')}"
            )
        if not isinstance(formula, Node):
            return str(int(formula)) if formula >= 0 else f"({formula})"
        if isinstance(formula, Cell):
            return self.names[formula]
        if formula not in self.written:
            self.written[formula] = _operation(formula.operator, [self._text(arg) for arg in formula.args])
            if len(self.written[formula]) > _CHARACTERS:
                raise Spent("a guard is too long to write out")
        return self.written[formula]


def _operation(operator: f.Operator, args: list[str]) -> str:
    match operator:
        case "not":
            return f"(!{args[0]})"
        case "if":
            return f"({args[0]} -> {args[1]} : {args[2]})"
        case "and":
            return f"({' && '.join(args)})"
        case "or":
            return f"({' || '.join(args)})"
        case "==" | "<" | "+" | "-" | "*":
            return f"({args[0]} {operator} {args[1]})"
        case "cell":
            raise AssertionError("a cell is written by its name")
        case _:
            assert_never(operator)


def _type(cell: Cell) -> str:
    low, high = f.bounds(cell)
    fitting = {"bit": (0, 1), "byte": (0, 255), "short": (-(2**15), 2**15 - 1)}
    return next((name for name, (least, most) in fitting.items() if least <= low and high <= most), "int")


def _word(parts: list[Any], start: str) -> str:
    """Letters and digits alone, so that no text of a spec becomes code."""
    signs = {"+": "plus", "-": "minus"}
    texts = (
        sorted(map(str, part)) if isinstance(part, frozenset) else signs.get(part, part) for part in parts
    )
    word = "_".join("_".join(re.findall(r"[A-Za-z0-9]+", str(text))) for text in texts)[:60]
    return word if word[:1].isalpha() else start + word
