"""Runs within a gdb that ranks share, and does what GDB/MI has no command for."""

import contextlib
import ctypes
import re
import struct
from typing import Dict, List, Optional

import gdb

if not hasattr(gdb, "BreakpointLocation"):
    raise gdb.GdbError("this gdb is too old to be shared")

AT_ENTRY = 9
PTRACE_SETOPTIONS = 0x4200
# gdb's own options for a process that it has attached to, but for TRACEVFORK and TRACEVFORKDONE.
TRACESYSGOOD, TRACEFORK, TRACECLONE, TRACEEXEC = 0x01, 0x02, 0x08, 0x10

Values = Dict[str, Optional[gdb.Value]]


class Locations(gdb.MICommand):
    """-slipway-locations WANTED...: enables these breakpoints in the selected inferior, and disables the others."""

    def invoke(self, arguments: List[str]) -> None:
        inferior = gdb.selected_inferior().num
        for point in gdb.breakpoints():
            if point.number < 1 or point.type not in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT):
                continue
            wanted = str(point.number) in arguments
            for location in point.locations:
                if inferior in location.thread_groups and location.enabled != wanted:
                    # gdb refuses to enable a location at which the condition is not valid.
                    with contextlib.suppress(gdb.error):
                        location.enabled = wanted


class IgnoreVforks(gdb.MICommand):
    """-slipway-ignore-vforks: has the kernel tell gdb of no vfork in the selected inferior, whose threads all stand.

    gdb has no setting for that, and only the tracer can ask for it. Later threads inherit it.
    """

    def invoke(self, arguments: List[str]) -> None:
        options = ctypes.c_void_p(TRACESYSGOOD | TRACEFORK | TRACECLONE | TRACEEXEC)
        for thread in gdb.selected_inferior().threads():
            ctypes.CDLL(None).ptrace(PTRACE_SETOPTIONS, thread.ptid[1], None, options)


class Place(gdb.MICommand):
    """-slipway-place PLACE: the address of a line in the selected inferior.

    A number is about the selected frame's file. gdb would take the file that it has last shown for any rank.
    """

    def invoke(self, arguments: List[str]) -> Dict[str, str]:
        place, here = arguments[0], gdb.selected_frame().find_sal()
        if here.symtab is not None and re.fullmatch(r"[-+]?\d+", place):
            line = int(place) + (here.line if place[0] in "-+" else 0)
            place = f"'{here.symtab.fullname()}':{line}"
        try:
            found = gdb.decode_line(place)[1] or ()
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        own = {sal.pc for sal in found if sal.symtab and sal.symtab.objfile.progspace == gdb.current_progspace()}
        if len(own) != 1:
            raise gdb.GdbError(f"{arguments[0]} is at {len(own)} addresses; give one, as in *0x4052a0")
        return {"address": hex(own.pop())}


class Variables(gdb.MICommand):
    """-slipway-variables NAME...: gives convenience variables the selected inferior's values.

    From now on, each inferior has its own of those that are named. Each begins with the value that it has so far.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.first: Values = {}
        self.kept: Dict[int, Values] = {}
        self.selected = 0

    def invoke(self, arguments: List[str]) -> None:
        for name in arguments:
            self.first.setdefault(name, gdb.convenience_variable(name))
        inferior = gdb.selected_inferior().num
        if inferior == self.selected:
            return
        self.kept[self.selected] = {name: gdb.convenience_variable(name) for name in self.first}
        for name, first in self.first.items():
            gdb.set_convenience_variable(name, self.kept.get(inferior, {}).get(name, first))
        self.selected = inferior


class Rank(gdb.Function):
    """$_slipway_rank(): $rank for a breakpoint's condition, which gdb tests between the commands of any rank."""

    def invoke(self) -> Optional[gdb.Value]:
        inferior = gdb.selected_inferior().num
        if inferior == variables.selected:
            return gdb.convenience_variable("rank")
        return variables.kept[inferior]["rank"]


class Conditions(gdb.MICommand):
    """-slipway-condition NUMBER EXPRESSION: keeps a condition for Holds."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.expressions: Dict[int, str] = {}

    def invoke(self, arguments: List[str]) -> None:
        self.expressions[int(arguments[0])] = arguments[1]


class Holds(gdb.Function):
    """$_slipway_holds(NUMBER): that condition, as read in the thread that has come to a breakpoint.

    gdb reads the condition of every location among the symbols of one inferior, where the addresses may be others.
    """

    def invoke(self, number: gdb.Value) -> bool:
        try:
            return bool(gdb.parse_and_eval(conditions.expressions[int(number)]))
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


class ExitSignal(gdb.Function):
    """$_slipway_exitsignal(): $_exitsignal, as it was when the selected inferior ended."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.signals: Dict[int, int] = {}
        gdb.events.exited.connect(self.note)

    def note(self, event: gdb.ExitedEvent) -> None:
        signal = gdb.convenience_variable("_exitsignal")
        self.signals[event.inferior.num] = 0 if signal is None else int(signal)
        # gdb leaves it as it is when it kills the next process.
        gdb.set_convenience_variable("_exitsignal", None)

    def invoke(self) -> int:
        return self.signals.get(gdb.selected_inferior().num, 0)


class Address(gdb.Function):
    """$_slipway_address(INFERIOR, ADDRESS): that address in that inferior, and in any other the program's entry.

    gdb puts a breakpoint at an address into all inferiors, where it may be unmapped or within an instruction.
    """

    def invoke(self, owner: gdb.Value, address: gdb.Value) -> int:
        inferior = gdb.selected_inferior()
        if inferior.num == int(owner):
            return int(address)
        with contextlib.suppress(OSError, KeyError), open(f"/proc/{inferior.pid}/auxv", "rb") as vector:
            return int(dict(struct.iter_unpack("LL", vector.read()))[AT_ENTRY])
        return 0


Locations("-slipway-locations")
IgnoreVforks("-slipway-ignore-vforks")
Place("-slipway-place")
variables = Variables("-slipway-variables")
conditions = Conditions("-slipway-condition")
Rank("_slipway_rank")
Holds("_slipway_holds")
ExitSignal("_slipway_exitsignal")
Address("_slipway_address")
