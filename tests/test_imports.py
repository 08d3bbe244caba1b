"""The package's modules do not import each other in large circles."""

import grimp
import networkx

LARGEST_CIRCLE = 3


def test_no_import_circle_has_more_than_three_files():
    # grimp also counts the imports inside functions and under TYPE_CHECKING.
    graph = grimp.build_graph("dialogue", cache_dir=None)
    imports = networkx.DiGraph(
        (module, imported)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
    )
    assert imports.has_edge("dialogue.referee.program", "dialogue.referee.referee")
    circles = networkx.strongly_connected_components(imports)
    assert [sorted(circle) for circle in circles if len(circle) > LARGEST_CIRCLE] == []
