"""Starts debugpy on a connection, and changes what its engine, pydevd, does otherwise than a cluster needs.

sitecustomize.py imports this file, only into a process that is to be debugged.
"""

import ast
import copy
import inspect
import multiprocessing.process
import os
import socket
import sys
import sysconfig
import threading
import time
from types import FrameType, SimpleNamespace
from typing import Any, Callable, Dict, List

# pydevd reads these as it is imported. It would warn of Python's frozen modules in every rank, and let an
# expression run for ever. The relay waits 30 s for one.
os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
os.environ.setdefault("PYDEVD_INTERRUPT_THREAD_TIMEOUT", "30")
os.environ.setdefault("PYDEVD_WARN_EVALUATION_TIMEOUT", "60")

# This makes debugpy's own copy of pydevd importable, so it must come first.
import debugpy.server

# isort: split
import pydevd
from _pydev_bundle import pydev_monkey
from _pydevd_bundle import (
    pydevd_api,
    pydevd_breakpoints,
    pydevd_comm,
    pydevd_dont_trace_files,
    pydevd_frame_utils,
    pydevd_suspended_frames,
    pydevd_utils,
)
from _pydevd_bundle.pydevd_comm_constants import CMD_STEP_OVER, CMD_THREAD_SUSPEND
from _pydevd_bundle.pydevd_constants import STATE_SUSPEND, get_thread_id
from _pydevd_bundle.pydevd_daemon_thread import run_as_pydevd_daemon_thread
from _pydevd_bundle.pydevd_filtering import FilesFiltering
from _pydevd_bundle.pydevd_process_net_command_json import PyDevJsonCommandProcessor

# A thread that has not stopped after so many seconds counts as blocked.
BLOCKED_AFTER = 0.2

Function = Callable[..., Any]


def debug_through(connection: socket.socket) -> None:
    """Returns when the client at the other end has sent configurationDone."""
    pydevd.start_client = lambda host, port: connection
    # pydevd's own way into other processes is TCP.
    debugpy.configure(subProcess=False)
    # The commands of an environment, such as torchrun, are no more the user's own code than its packages are.
    libraries = [*FilesFiltering._get_default_library_roots(), sysconfig.get_path("scripts")]
    FilesFiltering._get_default_library_roots = staticmethod(lambda: libraries)
    debugpy.connect(("relay", 0))
    if "PYTHONBREAKPOINT" not in os.environ:
        sys.breakpointhook = stop_here


def stop_here(*args: Any, **keywords: Any) -> None:
    """Is breakpoint(). pydevd's own would connect again once the session has left."""
    debugpy.breakpoint()


def forget_parent() -> None:
    """Drops the debugger that a fork has copied, whose threads are gone."""
    pydev_monkey._on_forked_process(setup_tracing=False)
    stop_locks.clear()
    if getattr(pydevd, "PYDEVD_USE_SYS_MONITORING", False):
        pydevd.pydevd_sys_monitoring.reset_thread_local_info()


def replaces(owner: object) -> Callable[[Function], Function]:
    """Puts a function in place of a class's or a module's of the same name. It gets that as its first argument."""

    def replace(function: Function) -> Function:
        original = getattr(owner, function.__name__)
        setattr(owner, function.__name__, lambda *args, **keywords: function(original, *args, **keywords))
        return function

    return replace


for own_file in ("sitecustomize.py", "debugpy_changes.py"):
    pydevd_dont_trace_files.DONT_TRACE[own_file] = pydevd_dont_trace_files.PYDEV_FILE


@replaces(pydevd.PyDB)
def wait_for_ready_to_run(original: Function, debugger: Any) -> None:
    """pydevd would wait for ever for a client that has left."""
    while not debugger.ready_to_run:
        if debugger.pydb_disposed:
            raise ConnectionError("the session has left")
        debugger.process_internal_commands()
        time.sleep(0.02)


@replaces(PyDevJsonCommandProcessor)
def on_configurationdone_request(original: Function, processor: Any, debugger: Any, request: Any) -> Any:
    """The relay says only here whether to stop at the first line."""
    if request.arguments.kwargs.get("stopOnEntry"):
        processor.api.stop_on_entry()
    return original(processor, debugger, request)


@replaces(pydevd.AbstractSingleNotificationBehavior)
def on_thread_resume(original: Function, notifier: Any, thread_id: str, thread: Any) -> None:
    """A thread that wakes only after the next stop would report that the process runs."""
    if thread.additional_info.pydev_state != STATE_SUSPEND:
        original(notifier, thread_id, thread)


@replaces(pydevd.PyDB)
def notify_skipped_step_in_because_of_filters(original: Function, debugger: Any, frame: FrameType) -> None:
    """Every rank would explain that a step passes over libraries."""


# Expressions


@replaces(pydevd_api.PyDevdAPI)
def request_exec_or_evaluate_json(original: Function, api: Any, debugger: Any, request: Any, thread_id: str) -> None:
    """In the console, pydevd hides None and gives a whole traceback for a mistake. In a hover, it calls functions."""
    arguments = request.arguments
    try:
        tree = ast.parse(arguments.expression.strip(), mode="eval")
    except (SyntaxError, ValueError):
        # It may be a statement.
        pass
    else:
        if arguments.context == "hover" and any(isinstance(node, ast.Call) for node in ast.walk(tree)):
            pydevd_comm._evaluate_response(debugger, request, result="", error_message="a hover calls no function")
            return
        arguments.context = "watch"
    original(api, debugger, request, thread_id)


@replaces(pydevd_comm)
def _evaluate_response_return_exception(
    original: Function, debugger: Any, request: Any, kind: Any, error: BaseException, trace: Any
) -> None:
    """For a statement that fails, pydevd gives a traceback through its own code."""
    text = f"SyntaxError: {error.msg}" if isinstance(error, SyntaxError) else f"{kind.__name__}: {error}"
    pydevd_comm._evaluate_response(debugger, request, result=text, error_message=text)


@replaces(pydevd_suspended_frames._ObjectVariable)
def get_var_data(original: Function, variable: Any, *args: Any, **keywords: Any) -> Any:
    """pydevd does not say which of a frame's variables are its arguments."""
    data = original(variable, *args, **keywords)
    if variable.frame is not None and variable.evaluate_name == variable.name:
        names = inspect.getargs(variable.frame.f_code)
        if variable.name in (*names.args, names.varargs, names.varkw):
            data.setdefault("presentationHint", {})["kind"] = "argument"
    return data


# Exceptions

# After an uncaught exception, pydevd would add a remark on the outermost frame to its name, and to the exception's.
pydevd_frame_utils.FramesList.current_frame = property(lambda frames: None, lambda frames, frame: None)


@replaces(pydevd.PyDB)
def ignore_system_exit_code(original: Function, debugger: Any, exit: SystemExit) -> bool:
    """sys.exit(3) is an end, and no crash."""
    return True


@replaces(multiprocessing.process.BaseProcess)
def _bootstrap(original: Function, process: Any, *args: Any, **keywords: Any) -> Any:
    """multiprocessing catches the exception that ends a worker, so pydevd would not take it as uncaught."""
    run = process.run

    def run_and_stop() -> None:
        try:
            run()
        except SystemExit as exit:
            # torch.multiprocessing saves the exception for the parent, and then exits.
            if exit.code and isinstance(exit.__context__, Exception):
                stop_as_uncaught(exit.__context__)
            raise
        except Exception as error:
            stop_as_uncaught(error)
            raise

    process.run = run_and_stop
    return original(process, *args, **keywords)


def stop_as_uncaught(error: Exception) -> None:
    debugger = pydevd.get_global_debugger()
    if debugger is None:
        return
    details = (type(error), error, error.__traceback__)
    if hasattr(debugger, "trigger_exception_handler"):
        debugger.trigger_exception_handler(details)
        return
    thread = threading.current_thread()
    state = debugger.set_additional_thread_info(thread)
    state.is_tracing += 1
    try:
        pydevd_breakpoints.stop_on_unhandled_exception(debugger, thread, state, details)
    finally:
        state.is_tracing -= 1


# Breakpoints


@replaces(pydevd_api.PyDevdAPI)
def set_function_breakpoints(original: Function, api: Any, debugger: Any, wanted: List[Any]) -> None:
    """pydevd knows only bare names, and one breakpoint for each. Here one stands for all, such as Model.forward."""
    by_name: Dict[str, Any] = {}
    for point in wanted:
        name = point.func_name.rpartition(".")[2]
        if name not in by_name:
            first = by_name[name] = copy.copy(point)
            first.func_name, first.condition, first.stands_for = name, "True", []
        by_name[name].stands_for.append(point)
    original(api, debugger, list(by_name.values()))


def is_named(frame: FrameType, name: str) -> bool:
    # Before Python 3.11, code does not know its class.
    qualified = getattr(frame.f_code, "co_qualname", name)
    return f".{frame.f_globals.get('__name__')}.{qualified}".endswith("." + name)


@replaces(pydevd.PyDB)
def handle_breakpoint_condition(original: Function, debugger: Any, state: Any, point: Any, frame: FrameType) -> bool:
    """pydevd stops if either the condition or the count of hits holds. DAP counts only the hits that meet the first."""

    def holds(point: Any) -> bool:
        only_condition = SimpleNamespace(condition=point.condition, handle_hit_condition=lambda frame: False)
        if point.condition and not original(debugger, state, only_condition, frame):
            return False
        return not getattr(point, "hit_condition", None) or bool(point.handle_hit_condition(frame))

    if hasattr(point, "stands_for"):
        hit = [each for each in point.stands_for if is_named(frame, each.func_name) and holds(each)]
        if hit:
            # In an older pydevd, it has no id.
            point.breakpoint_id = getattr(hit[0], "breakpoint_id", None)
        return bool(hit)
    return holds(point)


# Blocked threads
#
# pydevd stops a thread at its next line, and the thread then answers questions about itself. One that waits in MPI
# never gets there. So another thread stands in for it, with its frames.

# Whoever answers for a stopped thread holds the lock of that thread's ident.
stop_locks: Dict[int, Any] = {}


def stop_lock(thread: Any) -> Any:
    return stop_locks.setdefault(thread.ident, threading.RLock())


@replaces(pydevd.PyDB)
def set_suspend(original: Function, debugger: Any, thread: Any, *args: Any, **keywords: Any) -> None:
    original(debugger, thread, *args, **keywords)
    for other in pydevd_utils.get_non_pydevd_threads():
        if other is not threading.current_thread():
            run_as_pydevd_daemon_thread(debugger, stand_in, debugger, other)


def stand_in(debugger: Any, thread: Any) -> None:
    lock, state = stop_lock(thread), debugger.set_additional_thread_info(thread)
    # Whoever holds the lock may only be leaving the stop before this one.
    with lock:
        pass
    time.sleep(BLOCKED_AFTER)
    if not lock.acquire(blocking=False):
        return
    try:
        frame = sys._current_frames().get(thread.ident)
        if frame is not None and state.pydev_state == STATE_SUSPEND and thread.stop_reason == CMD_THREAD_SUSPEND:
            # pydevd hands a thread the requests for its id.
            vars(threading.current_thread())["__pydevd_id__"] = get_thread_id(thread)
            debugger.do_wait_suspend(thread, shown_frame(debugger, frame), "line", None)
    finally:
        lock.release()


def shown_frame(debugger: Any, innermost: FrameType) -> FrameType:
    """Returns the first frame that the user sees, which is where a step begins."""
    frame = innermost
    while frame.f_back is not None and debugger.apply_files_filter(frame, frame.f_code.co_filename, False):
        frame = frame.f_back
    return frame


@replaces(pydevd.PyDB)
def do_wait_suspend(original: Function, debugger: Any, thread: Any, *args: Any, **keywords: Any) -> None:
    lock, reason = stop_lock(thread), thread.stop_reason
    has_stand_in = not lock.acquire(blocking=False)
    if has_stand_in:
        lock.acquire()
    try:
        state = thread.additional_info
        if has_stand_in and state.pydev_state != STATE_SUSPEND:
            # The call returned during the stop. Now the user has gone on, and the thread is at its next line already.
            if reason == CMD_THREAD_SUSPEND and state.pydev_step_cmd == -1:
                return
            debugger.set_suspend(thread, CMD_STEP_OVER if reason == CMD_THREAD_SUSPEND else reason)
        original(debugger, thread, *args, **keywords)
    finally:
        lock.release()
