SEALED = """
protocol sealed
roles auctioneer
store bids(bidder: Agent, amount: Int) seen by bidder, auctioneer
var best: Int seen by auctioneer
var winner: Agent

obligation acknowledge(debtor: Role, bidder: Agent, amount: Int)
  seen by auctioneer, bidder
  met by receive(to = bidder)
obligation pay(debtor: Agent)
  met by settle

locution bid(amount: 1..)
  seen by auctioneer
  once: not bids(speaker, _)
  add bids(speaker, amount)
  set best = amount if amount > best
  oblige acknowledge(auctioneer, speaker, amount)
locution receive(to: Agent) by auctioneer
  seen by to
locution award(to: Agent) by auctioneer
  highest: bids(to, best)
  set winner = to
  oblige pay(to)
locution settle
  winning: speaker is winner

var paid: Bool
extend settle
  set paid = true
end sold(winner, price = best) when paid
"""

INVOICE = """
protocol invoice
host fair(amount: Int)
obligation pay(debtor: Agent, amount: Int)
  met by transfer(amount)
  prompt: within 30 s
locution bill(to: Agent, amount: 1..)
  fairness: fair(amount)
  oblige pay(to, amount)
locution transfer(amount: Int)
"""


class Clock:
    now = 1_700_000_000

    def __call__(self):
        return self.now


LEAKING = """protocol leaking
store said(claim: Text)
locution assert(claim: Text)
  seen by nobody
  add said(claim)
"""
