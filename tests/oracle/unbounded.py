"""Holds verdicts against dialogues that the real referee accepts, with values from outside any instance.

It shares nothing with the verifier. Play cannot confirm a verdict, but a dialogue that contradicts one is
certain, with one exception: an endless loop is rejected when a long search finds no way to repeat it.
"""

import re
from collections import Counter
from contextlib import contextmanager
from copy import copy
from itertools import islice, product
from random import Random

import dialogue
from dialogue.core import expressions as ex
from dialogue.core import types as t
from dialogue.core.protocol import Assign, operands
from tests.oracle.claims import claiming_spec
from tests.oracle.far_play import Game, Position, merged, named_in
from tests.oracle.far_specs import far_mutant, far_spec
from tests.oracle.far_values import is_named
from tests.oracle.specs import arbitrary_host, random_spec
from tests.oracle.worlds import key

WITNESSED = ("sometimes", "every-move-usable")
LIVENESS = ("eventually", "leads to")
LENGTHS = [3, 6, 12, 12, 30]
ROUNDS = 15  # for which an endless loop must go on


class Contradiction(AssertionError):
    pass


def refute(verdict, cause, position=""):
    raise Contradiction(f"{cause} {position}\nagainst {verdict}")


def sorts_of(rules):
    typed = [*rules.variables.values()]
    typed += [local for each in rules.locutions.values() for local in each.locals]
    typed += [column for each in rules.stores.values() for column in each.columns]
    return sorted({t.base(each.type).name for each in typed if is_named(t.base(each.type))})


def influences(rules, *conditions):
    """The stores and variables on which the legal moves and the conditions depend, now or later."""
    roots = list(conditions)
    for locution in rules.locutions.values():
        roots += [guard.condition for guard in locution.guards]
        roots += [each.default for each in locution.parameters if each.default is not None]
    names, before = ex.reads(*roots), None
    while names != before:
        before = set(names)
        for effect in rules.effects():
            if (effect.variable if isinstance(effect, Assign) else effect.store) in names:
                names |= ex.reads(effect.condition, *operands(effect))
    return sorted(names)


def loops(play, names):
    """The pairs of places in a play between which the named state comes back to what it was."""
    last_seen = {}
    for end, position in enumerate(play):
        state = position.state.variables | position.state.stores
        seen = tuple(state.get(name) for name in names)
        if seen in last_seen:
            yield last_seen[seen], end
        last_seen[seen] = end


def pending(claim, env, play):
    """For each position, whether the goal is still awaited there."""
    found, waiting = [], False
    for at, position in enumerate(play):
        asked = (at == 0 or claim.kind == "leads to") and position.value(claim.premise, env)
        waiting = bool(waiting or asked) and not position.value(claim.condition, env)
        found.append(waiting)
    return found


def unfair(claim, able, moves):
    """The agents and locutions that fairness asks for in vain. `able` has a set for each repeated state."""
    used = {(move["speaker"], move["locution"]) for move in moves}
    return {
        (agent, name)
        for fairness in claim.fairness
        for agent, name in (set.union if fairness.strong else set.intersection)(*able) - used
        if name in fairness.locutions
    }


def bindings(claim, play):
    """Choices of the property's own variables, and whether those are all that there are."""
    game, near = play[0].game, [pair for position in play for pair in position.near]
    options = [game.all_values(binder.type) for binder in claim.binders]
    whole = None not in options
    for at, binder in enumerate(claim.binders):
        if options[at] is None:
            options[at] = dict.fromkeys(game.far.draw(binder.type, near) for _ in range(12))
    names = [binder.name for binder in claim.binders]
    return [dict(zip(names, row, strict=True)) for row in product(*options)], whole


def is_doomed(position, most=25):
    """Whether all that can follow is few enough states to list, of which none may stop."""
    waiting, seen = [position], {key(position.state)}
    while waiting:
        position = waiting.pop()
        fillings = [position.fillings(listed) for listed in position.listed]
        if position.may_stop or None in fillings or len(seen) > most or position.is_too_large:
            return False
        for move in (move for moves in fillings for move in moves):
            if (step := position.after(move)) and key(step.state) not in seen:
                seen.add(key(step.state))
                waiting.append(step)
    return True


class Oracle:
    """Judges what is said of one spec. `plays` is how many dialogues it tries against a verdict."""

    def __init__(self, case, seed=0, plays=40, tally=None):
        self.case, self.protocol = case, dialogue.loads(case.text)
        self.rules, self.random, self.plays = self.protocol.rules, Random(seed), plays
        self.setting = {name: value for name, value in case.settings.items() if name != "hosts"}
        self.claims = {each.name: each for each in self.rules.claims.properties}
        self.named = named_in(self.rules, self.setting)
        self.tally = Counter() if tally is None else tally

    def kind(self, finding):
        return self.claims[finding.name].kind if finding.name in self.claims else finding.name

    def game(self, sizes, named=None):
        return Game(self.protocol, self.case.text, self.setting, named or self.named, sizes, self.random)

    def fits(self, named, sizes):
        """Whether the sizes have room for the names. If not, it is unclear which values a verdict means."""
        return all(len(values) <= sizes.get(sort, 1) for sort, values in named.items())

    def some_sizes(self, more, named=None):
        """Sizes that have room for the names and the roles, and one of the numbers `more` besides."""
        named = named or self.named
        least = {sort: max(1, len(named[sort])) for sort in sorts_of(self.rules)}
        least["Agent"] = max(least["Agent"], len(self.rules.roles))
        sizes = {sort: size + self.random.choice(more) for sort, size in least.items()}
        return sizes | {"Agent": len(self.setting.get("participants", ())) or sizes["Agent"]}

    def starts(self, sizes, named=None):
        """At the sizes; or without them, at any."""
        for _ in range(self.plays):
            game = self.game(sizes or self.some_sizes([0, 0, 1, 2, 4, 9, 11], named), named)
            if start := game.some_start():
                yield start

    # Verdicts

    def verify(self, sizes=None, **options):
        try:
            result = self.protocol.verify(sizes, **self.setting, **options)
        except dialogue.DialogueError:
            self.tally["refused"] += 1
            return
        self.check(result.properties, sized=sizes is not None)

    def check(self, findings, sized):
        """`sized` says that the user chose sizes, though no bounds for numbers, terms, ids or sequences."""
        general = {}
        for finding in findings:
            kind, verdict = self.kind(finding), finding.verdict
            self.tally[kind, verdict] += 1
            if verdict == "unknown":
                continue
            if finding.trace is not None:
                self.check_trace(finding)
            elif verdict == "violated" and kind not in WITNESSED:
                refute(finding, "there is no trace")
            elif verdict == "violated" or kind not in WITNESSED:
                if verdict == "holds" and not sized:
                    refute(finding, "without sizes, only a witness holds")
                sizes = finding.sizes if sized and verdict != "proved" else {}
                general.setdefault(tuple(sizes.items()), []).append(finding)
        for sizes, alike in general.items():
            if not sizes or self.fits(self.named, dict(sizes)):
                self.check_general(alike, dict(sizes))

    def check_general(self, findings, sizes):
        """Plays against verdicts that speak of every dialogue."""
        used, starts = set(), list(self.starts(sizes))
        if not starts:
            self.tally["no setting meets the requirements"] += 1
            return
        for start in starts:
            play = start.play(self.random.choice(LENGTHS))
            used |= {move["locution"] for move in play[-1].trace}
            self.tally["moves"] += len(play) - 1
            for finding in findings:
                self.check_play(finding, play)
        for finding in findings:
            if finding.name == "terminates" and getattr(self.case, "endless", False):
                refute(finding, "the spec was written to go on for ever")
            if finding.name == "every-move-usable":
                blamed = set(re.findall(r"[\w-]+", finding.explanation)) & set(self.rules.locutions)
                if (blamed or set(self.rules.locutions)) <= used:
                    refute(finding, f"these were all used: {sorted(used)}")

    def check_play(self, finding, play):
        kind, claim, last = self.kind(finding), self.claims.get(finding.name), play[-1]
        if kind in ("always", "sometimes"):
            for position in play:
                if bool(position.value(claim.condition)) == (kind == "sometimes"):
                    refute(finding, f"the condition is {kind == 'sometimes'}", position)
        elif kind in ("no-deadlock", "can-finish"):
            if not last.may_stop and not last.perhaps_able:
                refute(finding, "the dialogue is stuck", last)
            if kind == "can-finish" and is_doomed(last):
                refute(finding, "no stop can be reached", last)
        elif kind == "terminates":
            for begin, end in loops(play, influences(self.rules)):
                refute(finding, f"the moves from {begin} on can be repeated", play[end])
        elif kind in LIVENESS:
            for env in bindings(claim, play)[0]:
                self.check_liveness(finding, claim, env, play)

    def check_liveness(self, finding, claim, env, play):
        waiting = pending(claim, env, play)
        for position, waits in zip(play, waiting, strict=True):
            ends = waits and (position.may_stop or (position is play[-1] and not position.perhaps_able))
            if ends and not (claim.fairness and unfair(claim, [position.perhaps_able], [])):
                refute(finding, f"the dialogue can end with the goal pending for {env}", position)
        for begin, end in loops(play, influences(self.rules, claim.condition)):
            if all(waiting[begin : end + 1]):
                able = [position.perhaps_able for position in play[begin:end]]
                if not unfair(claim, able, play[end].trace[begin:]):
                    refute(finding, f"a fair loop from {begin} leaves the goal pending for {env}", play[end])

    # Traces

    def replay(self, verdict, named):
        """The positions along a finding's or a comparison's trace."""
        try:
            play = [self.game(verdict.sizes, named).start(merged(self.setting, verdict.setting))]
        except dialogue.DialogueError as error:
            refute(verdict, f"the referee refuses the setting: {error}")
        for move in verdict.trace:
            play.append(play[-1].after(move) or refute(verdict, f"{move} is not legal", play[-1]))
        return play

    def check_trace(self, finding):
        kind, claim = self.kind(finding), self.claims.get(finding.name)
        named = named_in(self.rules, merged(self.setting, finding.setting), finding.trace)
        play = self.replay(finding, named)
        last, begin = play[-1], finding.loop_start
        self.tally["traces"] += 1
        if begin is not None:
            if not 0 <= begin < len(finding.trace):
                refute(finding, "the loop is empty")
            if not getattr(finding, "endless", False) and key(play[begin].state) != key(last.state):
                refute(finding, "the loop does not close")
        if kind == "terminates":
            if begin is None:
                refute(finding, "there is no loop")
            self.check_endless(finding, play, lambda position: True)
        elif kind in ("no-deadlock", "can-finish") and last.may_stop:
            refute(finding, "the dialogue may stop", last)
        elif not self.fits(named, finding.sizes):
            self.tally["traces with more names than their sizes"] += 1
        elif kind in ("always", "sometimes"):
            if bool(last.value(claim.condition)) != (kind == "sometimes"):
                refute(finding, f"the condition is {kind == 'always'}", last)
        elif kind == "no-deadlock":
            for step in last.sure_steps():
                refute(finding, "the last of these moves is legal", step)
        elif kind == "can-finish":
            for _ in range(self.plays // 2):
                for position in last.play(self.random.choice(LENGTHS), only_sure=True):
                    if position.may_stop:
                        refute(finding, "the dialogue may stop", position)
        elif kind in LIVENESS:
            self.check_neglect(finding, claim, play)

    def check_neglect(self, finding, claim, play):
        """The trace must be a whole and fair dialogue that leaves the goal pending."""
        last, begin = play[-1], finding.loop_start
        repeated, moves = ([last], []) if begin is None else (play[begin:-1], finding.trace[begin:])
        envs, whole = bindings(claim, play)
        envs = [
            env
            for env in envs
            if pending(claim, env, play)[-1] and not any(at.value(claim.condition, env) for at in repeated)
        ]
        if whole and not envs:
            refute(finding, "the goal is not left pending")
        able = [
            {(step.trace[-1]["speaker"], step.trace[-1]["locution"]) for step in position.sure_steps(60)}
            for position in repeated
        ]
        if begin is None and able[0] and not last.may_stop:
            refute(finding, f"the dialogue cannot end, since {sorted(able[0])} can move", last)
        if neglected := unfair(claim, able, moves):
            refute(finding, f"the dialogue is unfair to {sorted(neglected)}")

        def waits(position):
            return not whole or not all(position.value(claim.condition, env) for env in envs)

        self.check_endless(finding, play, waits)

    def check_endless(self, finding, play, allowed):
        """If the loop is said to be endless, repeats it through positions that are `allowed`."""
        if not getattr(finding, "endless", False):
            return
        self.tally["endless"] += 1
        length, path = len(finding.trace) - finding.loop_start, list(play)
        for _ in range(60 * ROUNDS * length):
            last, earlier = path[-1], path[-1 - length]
            if len(path) == len(play) + ROUNDS * length or last.is_too_large:
                return
            steps = map(last.after, islice(variants(last.trace[-length], earlier, last), 40))
            if step := next((each for each in steps if each and allowed(each)), None):
                path.append(step)
            else:  # an earlier choice of values may be to blame, and is most often a recent one
                back = self.random.choices([1, length, 3 * length, len(path)], [80, 16, 3, 1])[0]
                del path[max(len(play), len(path) - back) :]
        refute(finding, f"no way was found to repeat the loop {ROUNDS} times")

    # Comparisons

    def compare(self, text, sizes=None, **options):
        other = dialogue.loads(text)
        try:
            result = self.protocol.compare(other, sizes, **self.setting, **options)
        except dialogue.DialogueError:
            self.tally["refused"] += 1
            return
        self.check_comparison(result, other)

    def check_comparison(self, result, other):
        self.tally["compare", "within at any size" if result.any_size else result.verdict] += 1
        if result.verdict == "differs" and not self.rules.hosts and not other.rules.hosts:
            self.check_difference(result, other)
        if result.verdict != "within":
            return
        named = named_in(self.rules, self.setting)
        for sort, values in named_in(other.rules, {}).items():
            named[sort] |= values
        if result.any_size or self.fits(named, result.sizes):
            for start in self.starts({} if result.any_size else result.sizes, named):
                self.check_lockstep(result, start, other)

    def check_difference(self, result, other):
        setting = merged(self.setting, result.setting)
        ours, theirs = referee_of(self.protocol, setting, other), referee_of(other, setting, self.protocol)
        found = None
        for move in result.trace:
            if not is_timely(ours.submit(move)):
                refute(result, f"{move} is not legal")
            found = not is_timely(theirs.submit(move))
        if not (found or ends_differently(ours, theirs)):
            refute(result, "the dialogue does not differ")

    def check_lockstep(self, result, start, other):
        position = Position(start.game, referee_of(self.protocol, start.setting, other), start.setting)
        try:
            theirs = referee_of(other, start.setting, self.protocol)
        except dialogue.DialogueError as error:
            refute(result, f"the other protocol refuses the setting: {error}", position)
        weights = {name: self.random.choice([1, 1, 5, 40]) for name in self.rules.locutions}
        for _ in range(self.random.choice(LENGTHS)):
            if ends_differently(position.referee, theirs):
                refute(result, "the endings differ", position)
            names = self.random.choices(list(weights), list(weights.values()), k=30)
            moves = (rewritten(position.some_move(name), position) for name in names)
            move = next((each for each in moves if is_timely(copy(position.referee).submit(each))), None)
            if move is None or (position := position.after(move)).is_too_large:
                return
            self.tally["moves"] += 1
            if not is_timely(verdict := theirs.submit(move)):
                refute(result, f"the last move breaks {verdict.rule}", position)


def variants(move, earlier, position):
    """Yields moves like one that was made a round earlier: with new values, or with its numbers moved on."""
    random = position.game.random
    before, now = (
        {value for value, type in each.held if isinstance(type, t.Ints)} for each in (earlier, position)
    )
    strides = sorted({new - old for new in now - before for old in before - now or before}) or [1, -1]
    while True:
        keep, stride = random.choice([0, 0.5, 1, 1]), random.choice([0, *strides, *strides])
        kept = {name: value for name, value in move.items() if name == "speaker" or random.random() < keep}
        for name, value in kept.items():
            if type(value) is int and random.random() < 0.7:
                kept[name] = value + stride
        varied = position.some_move(move["locution"]) | kept
        if "id" in move and random.random() < 0.5:  # a move that names its own id names the new one
            varied |= {name: varied["id"] for name, value in move.items() if value == move["id"]}
        yield varied


def rewritten(move, position):
    """The move, perhaps with a list in `to`, with its defaults left out, or with further fields."""
    random, move = position.game.random, dict(move)
    parameters = {each.name: each for each in position.game.rules.locutions[move["locution"]].parameters}
    for name, parameter in parameters.items():
        if parameter.default is not None and random.random() < 0.3:
            move.pop(name, None)
    for name, type in {"to": t.AGENT, "reply_to": t.MOVE, "time": t.TIME}.items():
        if name not in parameters and random.random() < 0.2:
            move[name] = position.some_value(type)
    if isinstance(move.get("to"), str) and random.random() < 0.4:
        agents = position.game.values(t.AGENT)
        move["to"] = random.sample(agents, random.randint(1, min(3, len(agents))))
    return move


def referee_of(protocol, setting, other):
    """A referee for one side of a comparison. Each takes the names that it has, and the same host."""
    rules = protocol.rules
    parameters = {
        name: value for name, value in setting.get("parameters", {}).items() if name in rules.variables
    }
    for name, each in rules.variables.items():
        if each.kind == "parameter" and each.start is None and name not in parameters:
            parameters[name] = referee_of(other, setting, protocol).snapshot()["variables"][name]
    facts = {name: rows for name, rows in setting.get("facts", {}).items() if name in rules.stores}
    hosts = dict.fromkeys(rules.hosts, arbitrary_host)
    return protocol.referee(**setting | {"parameters": parameters, "facts": facts, "hosts": hosts})


def is_timely(verdict):
    return verdict.ok and not verdict.late


def ends_differently(ours, theirs):
    if ours.status == "unfinished":
        return False
    return theirs.status == "unfinished" or ours.outcome not in (None, theirs.outcome)


# One seed's checks


@contextmanager
def showing(*texts):
    try:
        yield
    except Exception as error:
        error.add_note("\n".join(texts))
        raise


def check_verdicts(case, seed, timeout=3, plays=40):
    """Verifies the spec without sizes and at some, and returns a tally of what was judged."""
    with showing(f"seed {seed}", case.text, str(case.settings)):
        oracle = Oracle(case, seed, plays)
        sizes = oracle.some_sizes([0, 1, 1, 2])
        oracle.verify(timeout=timeout)
        with showing(f"sizes {sizes}"):
            oracle.verify(sizes, timeout=timeout)
    return oracle.tally


def check_mutant(case, seed, timeout=2, plays=40):
    """Compares the spec with a mutant, each way round, and returns a tally of what was judged."""
    tally = Counter()
    changed = copy(case)
    changed.text = far_mutant(Random(seed), case.text)
    for ours, theirs in (case, changed), (changed, case):
        with showing(f"seed {seed}", ours.text, "compared with", theirs.text, str(case.settings)):
            try:
                oracle = Oracle(ours, seed, plays, tally)
            except (KeyError, dialogue.DialogueError):  # the mutant has no use for the setting
                continue
            oracle.compare(theirs.text, timeout=timeout)
    return tally


CHECKS = {
    "far": lambda seed: check_verdicts(far_spec(seed), seed),
    "far-claims": lambda seed: check_verdicts(claiming_spec(seed, endless=seed % 4 > 0), seed),
    "far-general": lambda seed: check_verdicts(random_spec(seed), seed, timeout=2),
    "far-mutant": lambda seed: check_mutant(far_spec(seed), seed),
    "far-general-mutant": lambda seed: check_mutant(random_spec(seed), seed),
}
