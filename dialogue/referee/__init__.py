"""From the core to a referee: generated Python that judges moves, with no I/O.

`program.py` compiles a protocol's rules into a subclass of `Referee`, from four folders. Each imports only
those after it: `generation`, `runtime`, `presentation`, `state`. Other packages read a referee through
`state/inspection.py`.
"""
