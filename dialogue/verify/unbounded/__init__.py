"""Short dialogues over unbounded numbers, terms and ids, found by z3 and then played through the referee."""
