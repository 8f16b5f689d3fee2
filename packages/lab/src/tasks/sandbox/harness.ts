/**
 * The Python that sets the limits, then runs the code and its tests. On descriptor 3 it writes `STARTED`, and
 * the job's random token only once the last test is over: an exit status of 0 proves nothing.
 */
export const STARTED = 'started;';

export const HARNESS = `
import json, linecache, os, random, resource, sys, traceback

def limit(name, most, margin=0):
    which = getattr(resource, name)
    ceiling = resource.getrlimit(which)[1]
    hard = most + margin if ceiling == resource.RLIM_INFINITY else min(most + margin, ceiling)
    resource.setrlimit(which, (min(most, hard), hard))

def run(name, source, scope):
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    exec(compile(source, name, "exec"), scope)

def run_declared(scope, before):
    declared = [(name, value) for name, value in scope.items() if before.get(name) is not value]
    unittest = sys.modules.get("unittest")
    for name, value in declared:
        if unittest and isinstance(value, type) and issubclass(value, unittest.TestCase):
            suite = unittest.defaultTestLoader.loadTestsFromTestCase(value)
            assert unittest.TextTestRunner().run(suite).wasSuccessful(), name + " failed"
        elif name.startswith("test") and hasattr(value, "__code__") and value.__code__.co_argcount == 0:
            outcome = value()
            if hasattr(outcome, "__await__"):
                __import__("asyncio").run(outcome)

def main():
    job = json.loads(sys.stdin.buffer.read())
    limits, write, leave, pid = job["limits"], os.write, os._exit, os.getpid()
    limit("RLIMIT_CPU", limits["cpuSeconds"], 1)
    limit("RLIMIT_FSIZE", limits["diskBytes"])
    limit("RLIMIT_NOFILE", limits["openFiles"])
    limit("RLIMIT_CORE", 0)
    if sys.platform == "linux":
        limit("RLIMIT_AS", limits["memoryBytes"])
    if job["sandboxed"]:
        limit("RLIMIT_NPROC", limits["processes"])
    write(3, b"${STARTED}")
    random.seed(0)
    sys.argv = ["solution.py"]
    scope = vars(sys.modules.setdefault("solution", type(sys)("solution")))
    try:
        run("solution.py", job["code"], scope)
        before = dict(scope)
        run("tests.py", job["tests"], scope)
        run_declared(scope, before)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == "<string>":
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        leave(1)
    if os.getpid() == pid:
        write(3, job["token"].encode())
    leave(0)

main()
`;
