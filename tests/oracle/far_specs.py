"""Small random specs whose truth lies where a bounded instance does not look."""

import re
from dataclasses import dataclass
from random import Random

import dialogue
from tests.oracle.lockstep import mutant
from tests.oracle.specs import Case

TEMPLATES = ["(not ?x)", "(and ?x ?x)", "(says a ?x)", "(not (not ?x))", "(implies ?x p)", "(f (g ?x) q)"]
EDITS = [
    ("to: Agent", "to: Set[Agent]"),
    (r"to: Set\[Agent\]", "to: Agent"),
    (r"\(to: Agent\)", ""),
    (r"^(locution \w+)$", r"\1(to: Agent?)"),
    (": Int", ": 0.."),
    (": Int", ": -5000..5000"),
    (" > ", " >= "),
    (" < ", " <= "),
    (r" \+ ", " - "),
    (r" \* ", " + "),
    (r"\b(\d\d+)\b", r"\g<1>0"),
    (r"\b[4-8]\b", "9"),
    (r"\(not ", "(never "),
    ("^require .*\n", ""),
]


@dataclass
class FarCase(Case):
    endless: bool = False  # it was written so that some dialogue goes on for ever


def far_spec(seed):
    return FarWriter(Random(seed)).case()


def far_mutant(random, text):
    """The text with one small change to its rules, such that it still compiles."""
    rules = re.sub(r"^(property|lemma|measure|known) .*\n", "", text, flags=re.MULTILINE)
    for _ in range(50):
        edits = [(old, new) for old, new in EDITS if re.search(old, rules, re.MULTILINE)]
        if edits and random.random() < 0.6:
            old, new = random.choice(edits)
            found = random.choice(list(re.finditer(old, rules, re.MULTILINE)))
            changed = rules[: found.start()] + found.expand(new) + rules[found.end() :]
        else:
            changed = mutant(random, rules + "locution spare(flag: Bool?)\n")
            changed = re.sub(r"^locution spare\(.*\n", "", changed, flags=re.MULTILINE)
        try:
            dialogue.loads(changed)
        except dialogue.SpecError:
            continue
        if changed != rules:
            return changed
    return rules


class FarWriter:
    """Joins one or two themes. Each theme adds state and locutions, and returns conditions on that state."""

    def __init__(self, random):
        self.random = random
        self.lines, self.locutions = ["protocol far"], {}
        self.perpetual = set()  # the locutions that can be repeated for ever, unless they gain a guard

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, *lines):
        return [line for line in lines if self.chance(0.5)]

    def large(self):
        return self.pick(17, 25, 40, 100, 255, 1000, 4096, 65_537, 10**6, 2**31, 10**12)

    def threshold(self):
        return self.random.randint(4, 9)

    def template(self, name):
        return "`" + self.pick(*TEMPLATES).replace("?x", f"?{name}") + "`"

    def locution(self, head, *clauses):
        self.locutions[re.match(r"\w+", head)[0]] = [f"locution {head}", *(f"  {each}" for each in clauses)]

    def case(self):
        themes = [self.parameters, self.facts, self.arithmetic, self.auction, self.counts, self.terms]
        themes += [self.parts, self.ids, self.counter, self.collections, self.addressees, self.roles]
        chosen = self.random.sample(themes, self.pick(1, 1, 2))
        conditions = [f"({each})" for theme in chosen for each in theme()]
        if self.chance(0.3):
            name = self.pick(*self.locutions)
            self.locutions[name].append(f"  tied: {self.test(conditions)}")
            self.perpetual.discard(name)
        ending = self.pick(None, "stop", "stop", "end", "end")
        if ending:
            self.lines.append(f"{ending} done when {self.pick(*conditions)}")
        self.lines += [line for lines in self.locutions.values() for line in lines]
        self.lines += [f"property claim{n}: {self.claim(conditions)}" for n in range(3)]
        return FarCase("\n".join(self.lines) + "\n", endless=bool(self.perpetual) and ending != "end")

    def test(self, conditions):
        return "not " * self.chance(0.5) + self.pick(*conditions)

    def claim(self, conditions):
        one, other = self.random.sample(conditions, 2)
        strength = self.pick("weak", "strong")
        fairness = f" with {strength} fairness" + self.pick("", f" of {self.pick(*self.locutions)}")
        goal = self.pick(other, self.test(conditions), "may-stop") + fairness * self.chance(0.6)
        return self.pick(
            f"always not {one}",
            f"always not {one}",
            f"always {one} implies {self.test(conditions)}",
            f"sometimes {one}",
            f"sometimes {one} and {other}",
            f"eventually {goal}",
            f"{one} leads to {goal}",
        )

    # Themes

    def parameters(self):
        large = self.large()
        start = self.pick("limit", "limit * 2", "limit * limit", f"limit + {large}", "0 - limit", "limit - 7")
        self.lines += [f"parameter limit: {self.pick('Int', 'Int', '0..', '1..9', '0..1000')}"]
        self.lines += [f"var left: Int = {start}", "var hit: Bool"]
        self.lines += self.some(
            f"require limit {self.pick('>', '>=', '!=')} {self.pick(0, 1, 5)}",
            f"require {self.pick(f'limit < {large}', 'limit * limit > 30', 'limit != 3')}",
        )
        step = self.pick(1, 1, 2, 7)
        self.locution("spend", f"some: left {self.pick('> 0', '> 0', '!= 0')}", f"set left = left - {step}")
        wanted = self.pick("limit * 3", "left + limit + 11", f"limit + {large}", "left * left")
        self.locution("guess(n: Int)", "first: not hit", f"right: n == {wanted}", "set hit = true")
        return ["hit", "left == 0", "left < 0", f"left > {large}", "left > limit * 3", "left <= 0"]

    def facts(self):
        large = self.large()
        self.lines += ["fact price(seller: Agent, amount: Int)", "store sold(seller: Agent)", "var paid: Int"]
        self.lines += self.some(
            self.pick("require price(_, _)", f"require at least {self.pick(2, 4, 5)} price(_, _)"),
            f"require forall s, n: price(s, n) implies n > {self.pick(0, 0, large)}",
            self.pick("require at most 6 price(_, _)", "require forall s: price(s, _) implies price(s, 70)"),
        )
        self.locution(
            "sell(amount: Int)",
            f"listed: price(speaker, {self.pick('amount', 'amount', 'amount - 13', 'amount + paid')})",
            "once: not sold(speaker)",
            "add sold(speaker)",
            "set paid = paid + amount",
        )
        return ["sold(_)", "paid < 0", f"paid > {large}", f"count(sold(_)) >= {self.threshold()}"]

    def arithmetic(self):
        large, factor = self.large(), self.pick(3, 7, 12, 1000)
        self.lines += ["var total: Int", "var steps: 0..3"]
        value = self.pick("x * x", f"x * {factor}", "total * x + 1", "total + x", f"x - {large}", "x * x * x")
        guards = self.some(f"low: x > {self.pick(0, -large, 'total')}", f"high: x < {self.pick(10, large)}")
        self.locution(
            f"put(x: {self.pick('Int', 'Int', '0..', '..0', '1..5000')})",
            *guards,
            f"set total = {value}",
            *["set steps = steps + 1"] * self.chance(0.7),
        )
        exact = f"total == {factor * self.pick(5, 11, factor)}"
        return [f"total > {large}", f"total < -{large}", exact, "total * total > 400", "steps == 3"]

    def auction(self):
        self.lines += ["var best: Int", "var leader: Agent"]
        rise = self.pick("amount > best", "amount == best + 1", "amount > best * 2", "amount < best")
        limits = self.some(self.pick(f"capped: amount < {self.large()}", "other: leader != speaker"))
        self.locution(
            "bid(amount: Int)", f"rise: {rise}", *limits, "set best = amount", "set leader = speaker"
        )
        self.perpetual |= set() if limits else {"bid"}
        return [f"best > {self.large()}", "leader is not none", f"best == {self.threshold()}", "best < -30"]

    def counts(self):
        threshold = self.threshold()
        column, value = self.pick(("Agent", "speaker"), ("Agent", "speaker"), *[("Topic", "x"), ("Int", "x")])
        head = "vote" if value == "speaker" else f"vote(x: {column})"
        self.lines += ["sort Topic", f"store votes(item: {column})", "var carried: Bool"]
        room = self.some(f"room: count(votes(_)) < {self.threshold()}")
        self.locution(head, f"new: not votes({value})", *room, f"add votes({value})")
        self.perpetual |= {"vote"} if column == "Int" and not room else set()
        quorum = self.pick(f"count(votes(_)) >= {threshold}", f"count(votes(_)) * 2 > {threshold + 3}")
        self.locution("carry", f"quorum: {quorum}", *self.some("still: not carried"), "set carried = true")
        return ["carried", f"at least {threshold} votes(_)", f"count(votes(_)) == {self.threshold()}"]

    def terms(self):
        self.lines += ["store said(formula: Term)", "var focus: Term = `p`"]
        guards = self.some(
            "new: not said(f)", f"shape: f matches {self.template('_')}", "few: at most 2 said(_)"
        )
        self.locution("state(f: Term)", *guards, f"add said({self.pick('f', 'f', self.template('f'))})")
        self.perpetual |= set() if any(each.startswith("few") for each in guards) else {"state"}
        if self.chance(0.5):
            self.locution("wrap", *self.some("known: said(focus)"), f"set focus = {self.template('focus')}")
        else:
            pattern = self.template("inner")
            self.locution(
                "unwrap(f: Term)", "known: said(f)", f"layered: f matches {pattern}", "set focus = inner"
            )
        deep = self.template("x").replace("?x", self.template("_").strip("`"))
        clash = f"exists x: said(x) and said({self.template('x')})"
        return [clash, f"focus matches {deep}", "not atomic(focus)", f"said({self.template('focus')})"]

    def parts(self):
        pattern = self.pick("`(not ?x)`", "`(and ?x ?_)`")
        shapes = f"atomic(part) or part matches {pattern.replace('?x', '?_')}"
        self.lines += ["parameter goal: Term", f"var rest: Term = {self.pick('goal', self.template('goal'))}"]
        self.lines += ["var peeled: Int", "var met: Bool"]
        self.lines += self.some(f"require each part of goal: {shapes}", "require not atomic(goal)")
        self.locution("peel", f"layer: rest matches {pattern}", "set rest = x", "set peeled = peeled + 1")
        wanted = self.template(self.pick("goal", "rest"))
        self.locution("meet(g: Term)", "unmet: not met", f"exact: g == {wanted}", "set met = true")
        return ["atomic(rest)", "met", f"peeled >= {self.pick(2, 3, 4)}", "met or atomic(rest)"]

    def ids(self):
        self.lines += ["store link(child: Move, parent: Move?)", "var newest: Move"]
        self.locution("begin", "empty: not link(_, _)", "add link(id, none)", "set newest = id")
        parent = self.pick("reply_to", "about")
        limits = self.some(f"short: count(link(_, _)) < {self.threshold()}")
        self.locution(
            "follow" + "(about: Move)" * (parent == "about"),
            f"chain: {self.pick(f'link({parent}, _)', f'{parent} == newest', f'not link({parent}, _)')}",
            *limits,
            f"add link(id, {parent})",
            "set newest = id",
        )
        chain = "exists a, b, c, d: link(a, b) and link(b, c) and link(c, d)"
        return [chain, f"count(link(_, _)) >= {self.threshold()}", "link(_, _)", "at least 3 link(_, _)"]

    def counter(self):
        self.lines += [f"var ticks: {self.pick('Int', '0..')}", "var busy: Bool", "var filled: Bool"]
        self.locution(
            "take", "idle: not busy", "set busy = true", f"set ticks = ticks + {self.pick(1, 1, 50)}"
        )
        self.locution("give", "held: busy", *self.some(f"tired: ticks < {self.large()}"), "set busy = false")
        self.locution("fill", "unfilled: not filled", *self.some("working: busy"), "set filled = true")
        return ["filled", "busy", "filled and not busy", f"ticks > {self.threshold()}"]

    def collections(self):
        holder, item = self.pick("Seq", "Seq", "Set"), self.pick("Int", "Agent", "Bool")
        type, threshold = f"{holder}[{item}]", self.pick(3, 4, 5)
        self.lines += [f"var order: {type}?", f"var heap: {type}"]
        long = self.some(f"long: given is {self.pick('none or', 'not none and')} size(given) >= {threshold}")
        self.locution(
            f"arrange(given: {type}?)", *self.some("unset: order is none"), *long, "set order = given"
        )
        one = "[item]" if holder == "Seq" else "{item}"
        space = self.some(f"space: size(heap) < {self.threshold()}")
        self.locution(f"push(item: {item})", *space, f"set heap = heap + {one}")
        sized = f"order is not none and size(order) > {threshold}"
        return [sized, "order is not none", f"size(heap) >= {threshold}", "order == heap"]

    def addressees(self):
        self.lines += ["store told(hearer: Agent)", "var calls: 0..9"]
        if self.chance(0.5):
            head = self.pick("tell", "tell(to: Agent)", "tell(to: Agent?)", "tell(to: Set[Agent])")
            self.locution(head, "set calls = calls + 1")
        else:
            guards = self.some("fresh: not told(to)", "else-where: to != speaker")
            self.locution("tell(to: Agent)", *guards, "add told(to)", *self.some("set calls = calls + 1"))
        return [f"calls >= {self.threshold()}", "told(_)", f"count(told(_)) >= {self.threshold()}"]

    def roles(self):
        stages = ["s0", "s1", "s2", "s3"]
        self.lines += ["roles buyer, seller", f"enum Stage: {' '.join(stages)}", "var stage: Stage = s0"]
        for n in range(self.pick(3, 4, 5)):
            self.locution(
                f"step{n} by {self.pick('buyer', 'seller')}",
                f"at: stage is {stages[n] if n < 2 else self.pick(*stages)}",
                f"set stage = {self.pick(*stages[n + 1 :] or stages, self.pick(*stages))}",
            )
        return ["stage is s3", "stage is s2", "stage is s1", "seller is not none"]
