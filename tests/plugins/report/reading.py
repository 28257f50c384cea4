"""Finding things in a report document."""

from artemis_hookspecs import Reports


def sections(stage, task, language=None):
    [chapter] = stage.host.get(Reports).build(task.id, language).tasks()
    return {section.id: section.blocks for section in chapter.sections}


def only(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def cells(table):
    return [[str(cell) for cell in row] for row in table.rows]
