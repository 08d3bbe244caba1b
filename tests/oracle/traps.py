"""Small specs in which a false claim looks true: to induction, to a measure, or within bounds."""

TRAPS = {
    "a store grows with numbers that never run out": """
        store said(n: Int)
        locution say(n: Int)
          new: not said(n)
          add said(n)
        property few: always at most 5 said(_)
        property stops: eventually false with weak fairness
    """,
    "a store grows with terms": """
        store said(f: Term)
        locution say(f: Term)
          new: not said(f)
          add said(f)
        property few: always at most 2 said(_)
    """,
    "a set grows with ids": """
        var seen: Set[Move]
        locution say
          new: id not in seen
          set seen = seen + {id}
        property few: always size(seen) < 4
    """,
    "a store of sequences grows": """
        store said(s: Seq[Bool])
        var last-said: Seq[Bool]
        locution say
          new: not said(last-said)
          add said(last-said)
          set last-said = last-said + [true]
        property short: always size(last-said) < 5
    """,
    "a number chases a limit that moves": """
        var n: Int
        var limit: Int = 1
        locution step
          below: n < limit
          set n = n + 1
          set limit = limit + 1
        measure limit - n, 0 - n
        property small: always n < 9
    """,
    "a number falls with no floor": """
        var n: Int = 3
        locution step
          other: n != 0
          set n = n - 2
        measure n
        stop when n == 0
        property lands: eventually n == 0
    """,
    "adding beats removing": """
        store held(a: Agent)
        var begun: Bool
        locution begin
          once: not begun
          set begun = true
          add held(speaker)
        locution hand(to: Agent)
          has: held(speaker)
          remove held(speaker)
          add held(to) if to == speaker
        measure count(held(_))
        property let-go: held(_) leads to not held(_) with strong fairness
    """,
    "the last assignment wins": """
        var n: 0..2 = 2
        locution step(again: Bool)
          left: n > 0
          set n = n - 1
          set n = 2 if again
        measure n
        property ends: eventually n == 0 with weak fairness
    """,
    "an effect has a condition": """
        store said(a: Agent)
        locution say(to: Agent)
          new: not said(speaker)
          add said(speaker) if to != speaker
        property all-speak: forall a in Agent: eventually said(a) with strong fairness
    """,
    "two measures undo each other": """
        var a: 0..1 = 1
        var b: 0..1
        locution left
          has: a > 0
          set a = a - 1
          set b = 1
        locution right
          has: b > 0
          set b = b - 1
          set a = 1
        measure a, b
    """,
    "weak fairness is not strong": """
        var open: Bool
        var gone: Bool
        locution flip
          set open = not open
        locution leave
          door: open
          set gone = true
        end out when gone
        property weakly: eventually gone with weak fairness
        property strongly: eventually gone with strong fairness of leave
    """,
    "the one who could move keeps changing": """
        var holder: Agent
        var gone: Bool
        locution pass(to: Agent)
          set holder = to
        locution leave
          holds: holder == speaker
          set gone = true
        end out when gone
        property weakly: eventually gone with weak fairness
        property strongly: eventually gone with strong fairness
    """,
    "a fair locution can be used to no effect": """
        var gone: Bool
        locution try(really: Bool)
          set gone = really
        end out when gone
        property leaves: eventually gone with strong fairness
    """,
    "the host can refuse for ever": """
        host allows(a: Agent)
        var gone: Bool
        locution wait
        locution leave
          let: allows(speaker)
          set gone = true
        locution stay
          let: not allows(speaker)
          set gone = true
        end out when gone
        property leaves: eventually gone with strong fairness
    """,
    "the host can contradict itself": """
        host allows(a: Agent)
        var odd: Bool
        locution say(to: Agent)
          both: allows(speaker) and not allows(to)
          same: to == speaker
          set odd = true
        property never: always not odd
    """,
    "the clock can run out": """
        parameter closing: Time
        var gone: Bool
        locution leave
          early: time is not none and time < closing
          set gone = true
        end out when gone
        property leaves: eventually gone with strong fairness
    """,
    "a starting value depends on an open parameter": """
        parameter first-bid: 0..3
        var bid: 0..3 = first-bid
        locution raise
          set bid = bid + 1
        stop when bid == 2
        property low: always bid >= first-bid and (bid == 0 implies first-bid == 0)
        property two: eventually bid == 2
    """,
    "an open fact can have a cycle": """
        fact after(a: Agent, b: Agent)
        var place: Agent
        locution go
          next: place is none or (after(place, speaker) and place != speaker)
          set place = speaker
    """,
    "it takes four agents": """
        store came(a: Agent)
        roles chair, guest
        locution open by chair
          once: chair is none
        locution come
          new: not came(speaker)
          add came(speaker)
        property few: always at most 3 came(_)
        property room: always count(came(_)) == 3 implies forall a in Agent: came(a)
        property crowd: sometimes count(came(_)) == 4
    """,
    "bystanders take no role": """
        roles chair, guest
        turns chair, guest
        var rounds: 0..2
        locution say
          set rounds = rounds + 1
        stop when rounds == 2
        property all-in: always rounds == 2 implies forall a in Agent: a == chair or a == guest
    """,
    "none is a row too": """
        store named(a: Agent?)
        locution name(a: Agent?)
          new: not named(a)
          add named(a)
        property someone: always named(_) implies exists a in Agent: named(a)
        property again: forall a: named(a) leads to a is not none
    """,
    "the solution is far off": """
        var n: Int
        var hit: Bool
        locution double
          small: n < 20
          set n = n * 2 + 1
        locution guess(g: Int)
          right: g == n * 3 and g > 30
          set hit = true
        end won when hit
        property found: sometimes hit
        property never: always not hit
    """,
    "a term is taken apart": """
        var f: Term = `p`
        locution wrap
          shallow: not f matches `(not (not (not ?_)))`
          set f = `(not ?f)`
        locution strip
          deep: f matches `(not (not (not ?g)))`
          set f = g
        property shallow: always not f matches `(not (not (not ?_)))`
    """,
    "an obligation is met and opened at once": """
        obligation reply(debtor: Agent)
          met by ask
        var begun: Bool
        locution ask(to: Agent)
          due: not begun or reply(speaker)
          set begun = true
          oblige reply(to)
        property met: forall a: reply(a) leads to not reply(a) with strong fairness
    """,
    "the dialogue may stop too early": """
        var n: 0..2
        locution step
          set n = n + 1
        stop when n >= 1
        property top: eventually n == 2
        property top-fairly: eventually n == 2 with weak fairness
    """,
    "a false lemma would prove the rest": """
        var n: 0..3
        locution step
          set n = n + 1
        locution spin
          top: n == 3
        lemma low: n < 2
        lemma lower: n < 3
        property never: always n != 3
    """,
    "a default is none": """
        var last-one: Agent
        var done: Bool
        locution thank(to: Agent = last-one)
          other: to != speaker
          set done = true
        end thanked when done
    """,
    "a fair move has no value that makes it legal": """
        store said(n: Int)
        locution repeat(n: Int)
          old: said(n)
        property speaks: eventually said(_) with weak fairness
    """,
    "a move that is never legal has a host inside a value": """
        host allows(a: Agent)
        store came(a: Agent)
        var hit: Bool
        locution go(p: Agent)
          odd: (if (exists x: came(x) and allows(x)) then speaker else p) not in [p, p]
          set hit = true
        property never: always not hit
    """,
    "only one of two loops is known": """
        var n: 0..2
        locution chat
        locution step
          set n = if n == 2 then 0 else n + 1
        known violation of terminates: chat
        known violation of low: step
        property low: always n < 2
    """,
    "only a setting that is forbidden gets stuck": """
        parameter rounds: 0..3
        fact banned(who: Agent)
        require rounds >= 1 and at most one banned(_)
        var n: 0..3
        locution go
          room: n < rounds and not banned(speaker)
          set n = n + 1
        end done when n == rounds and n > 0
        property short: always n < 3
    """,
}
