"""Runs within gdb, and finds out about Fortran what gdb has no command for."""

import gdb

NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT, gdb.TYPE_CODE_COMPLEX, gdb.TYPE_CODE_BOOL)


class Component(gdb.Function):
    """$_slipway_component(OWNER, 'NAME'): a component whose name gdb's parser takes for an intrinsic."""

    def invoke(self, owner: gdb.Value, name: gdb.Value) -> gdb.Value:
        if "_vptr" in [field.name for field in owner.type.fields()]:
            owner = owner["_data"]
        return owner[str(name).strip("'\"")]


class Unready(gdb.Command):
    """slipway-unready: lists the variables whose bounds or length the selected frame may not have worked out yet.

    gfortran does that in code for the lines of a procedure's heading and declarations.
    """

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        frame = gdb.selected_frame()
        block = frame.block()
        while block.function is None:
            block = block.superblock
        place = frame.find_sal()
        names = [symbol.name for symbol in block]
        declared = [
            symbol
            for symbol in block
            if (symbol.is_argument or symbol.is_variable)
            and symbol.line > 0
            and symbol.symtab.filename == place.symtab.filename
        ]
        # A number may be declared implicitly, by a statement.
        declared = [symbol for symbol in declared if symbol.is_argument or symbol.type.code not in NUMBERS]
        if any(place.line <= symbol.line for symbol in declared) or place.line <= heading_end(block):
            # gfortran keeps a string's length under its name with a dot.
            gdb.write(" ".join(s.name for s in declared if "." + s.name in names or has_own_bounds(s)) + "\n")


def heading_end(block: gdb.Block) -> int:
    """The last line of a procedure's heading. Arguments are declared on its first, but have code on their own."""
    source, first = block.function.symtab, int(block.function.line)
    try:
        with open(source.fullname(), errors="replace") as file:
            lines = file.readlines()
    except OSError:
        # The first declaration follows the heading. One on a line with code is implicit, and says nothing.
        line = min((s.line for s in block if s.line > first and s.symtab.filename == source.filename), default=first)
        return first if source.linetable().has_line(line) else int(line)
    depth = 0
    for number, text in enumerate(lines[first - 1 :], first):
        code = text.partition("!")[0].rstrip()
        depth += code.count("(") - code.count(")")
        if depth <= 0 and not code.endswith("&"):
            return number
    return first


def has_own_bounds(symbol: gdb.Symbol) -> bool:
    if symbol.type.code != gdb.TYPE_CODE_ARRAY or not symbol.type.dynamic:
        return False
    try:
        # An allocatable or a pointer brings its bounds from the caller.
        return not (symbol.is_argument and "(:" in str(symbol.type))
    except gdb.error:
        # gdb cannot write a type whose lower bound is a variable.
        return True


Component("_slipway_component")
Unready("slipway-unready", gdb.COMMAND_NONE)
