"""The node table of docs/reference/formats.md as an interpreter that shares no code with ours.

Its world is some lights. A node is a generator that yields once for each tick that it keeps
running, and closing the generator halts it.
"""

import json
from contextlib import closing

SUCCESS, FAILURE, UNKNOWN, RUNNING = "success", "failure", "unknown", "running"

# Each skill: the value that it gives its light, its resource, and the ticks that it takes.
SKILLS = {
    "flick_on": (True, "left", 1),
    "fade_on": (True, "right", 4),
    "flick_off": (False, "right", 2),
    "fade_off": (False, "left", 3),
}


def step(generator):
    try:
        next(generator)
    except StopIteration as end:
        return end.value
    return RUNNING


def failure_of(results):
    return UNKNOWN if UNKNOWN in results else FAILURE


class Reference:
    def __init__(self, lights, failing_calls):
        self.lights = dict(lights)
        self.failing_calls = failing_calls
        self.now = 0
        self.log = []
        self.busy = set()
        self.may_start = True
        self.scopes = ()  # the nodes above the one that is being ticked
        self.jobs = []  # the actions under way: their scopes, and how to stop each
        self.owed = []  # the clean-ups of nodes that were halted

    def ticks(self, root):
        running = self.node(root)
        while True:
            self.may_start = True
            yield step(running)
            self.now += 1

    def node(self, node):
        """Whatever it halts as it ends, it runs the clean-ups of first."""
        kind, scopes, owed = next(iter(node)), (*self.scopes, object()), []
        inner = getattr(self, f"{kind}_" if kind in ("finally", "for") else kind)(node, node[kind])
        result = RUNNING
        try:
            while True:
                above, self.scopes, before = self.scopes, scopes, len(self.owed)
                if result == RUNNING:
                    result = step(inner)
                    owed, self.owed = self.owed[before:], self.owed[:before]
                    self.suspend(scopes[-1] if owed else None)
                while owed and step(owed[0]) != RUNNING:
                    del owed[0]
                self.scopes = above
                if result != RUNNING and not owed:
                    return result
                yield
        finally:
            inner.close()
            self.owed += owed

    def suspend(self, scope):
        for scopes, stop in list(self.jobs):
            if scope in scopes:
                stop()

    def test(self, condition):
        value = self.lights[condition[-2]]
        if value is None:
            return UNKNOWN
        return SUCCESS if value != condition.startswith("not") else FAILURE

    def check(self, node, condition):
        yield from ()
        return self.test(condition)

    def achieve(self, node, goal):
        if self.test(goal) == SUCCESS:
            return SUCCESS
        result = yield from self.node(node["how"])
        return self.test(goal) if result == SUCCESS else result

    def do(self, node, skill):
        light = node["args"]["light"]
        value, resource, _ = SKILLS[skill]
        needs = {resource} if value else {resource, light}  # one switching off spoils another
        first, ended = True, []
        while not ended or ended[0] == "cancelled":
            while True:
                if not value and (ready := self.test(f"lit({light})")) != SUCCESS:
                    return ready
                if not first and self.may_start and not needs & self.busy:
                    break
                first = False
                yield
            ended = []
            stop = self.start(skill, light, needs, ended)
            try:
                while not stop(only_if_done=True):
                    yield
            finally:
                stop()
        return ended[0]

    def start(self, skill, light, needs, ended):
        value, _, duration = SKILLS[skill]
        fails, end = len(self.log) in self.failing_calls, self.now + duration
        self.log.append((self.now, skill, light))
        self.busy |= needs

        def stop(only_if_done=False):
            if ended or (only_if_done and self.now < end):
                return bool(ended)
            self.jobs.remove(job)
            self.busy -= needs
            self.may_start = False
            if self.now < end:
                self.lights[light] = value if self.lights[light] == value else None
            elif not fails:
                self.lights[light] = value
            ended.append("cancelled" if self.now < end else FAILURE if fails else SUCCESS)
            return True

        self.jobs.append(job := (self.scopes, stop))
        return stop

    def wait(self, node, until):
        end = self.now + (0 if isinstance(until, str) else until)
        while self.test(until) != SUCCESS if isinstance(until, str) else self.now < end:
            yield
        return SUCCESS

    def interrupt(self, node, condition):
        scope, was_true = self.scopes[-1], False
        with closing(self.node(node["child"])) as child:
            while True:
                if self.test(condition) == SUCCESS and not was_true:
                    self.suspend(scope)
                    if (result := (yield from self.node(node["handler"]))) != SUCCESS:
                        return result
                was_true = self.test(condition) == SUCCESS
                if (result := step(child)) != RUNNING:
                    return result
                yield

    def finally_(self, node, clean_up):
        cleaning = self.node(clean_up)
        try:
            result = yield from self.node(node["child"])
            while step(cleaning) == RUNNING:
                yield
        except GeneratorExit:
            self.owed.append(cleaning)
            raise
        return result

    def each(self, node, variable):
        return self.over(node, variable, goes_on=(SUCCESS,))

    def choose(self, node, variable):
        return self.over(node, variable, goes_on=(FAILURE, UNKNOWN))

    def over(self, node, variable, goes_on):
        def filled(data, light):
            text = json.dumps(data).replace(f"${variable}", light)
            return json.loads(text.replace(f"({variable})", f"({light})"))

        def verdicts():
            return {x: self.test(filled(node["where"], x)) for x in left}

        left, result, failed = list(self.lights), goes_on[0], []
        while light := next((x for x, v in verdicts().items() if v == SUCCESS), None):
            left.remove(light)
            result = yield from self.node(filled(node["child"], light))
            if result not in goes_on:
                return result
            if result != SUCCESS:
                result = failure_of(failed := [*failed, result])
                if SUCCESS not in verdicts().values():
                    break
            yield
        return UNKNOWN if UNKNOWN in verdicts().values() else result

    def sequence(self, node, children):
        return self.series(node, children, goes_on=(SUCCESS,))

    def fallback(self, node, children):
        return self.series(node, children, goes_on=(FAILURE, UNKNOWN))

    def series(self, node, children, goes_on):
        current, running, results, gave_up = 0, None, [], []
        try:
            while True:
                results = [] if node.get("reactive") else results
                for index in range(0 if node.get("reactive") else current, len(children)):
                    if gave_up.count(index) == 3:
                        continue
                    resumed = running is not None and index == current
                    child = running if resumed else self.node(children[index])
                    results.append(result := step(child))
                    if result not in goes_on:
                        break
                    if resumed and result != SUCCESS:
                        gave_up.append(index)
                else:
                    return SUCCESS if result == SUCCESS else failure_of(results)
                if running is not None and running is not child:
                    running.close()
                current, running = index, child
                if result != RUNNING:
                    return result
                yield
        finally:
            if running is not None:
                running.close()

    def parallel(self, node, children):
        running = [self.node(child) for child in children]
        results = [RUNNING] * len(children)
        try:
            while True:
                endings = []
                for index, child in enumerate(running):
                    results[index] = step(child) if results[index] == RUNNING else results[index]
                    failed = results.count(FAILURE) + results.count(UNKNOWN)
                    if len(results) - failed < node["need"] or failed > node.get("tolerate", 9):
                        endings.append(FAILURE)
                    elif results.count(SUCCESS) >= node["need"]:
                        endings.append(SUCCESS)
                if endings and not (node.get("finish") and RUNNING in results):
                    return SUCCESS if endings[0] == SUCCESS else failure_of(results)
                yield
        finally:
            for child in running:
                child.close()

    def branch(self, node, test):
        testing, way, running = None, None, None
        try:
            while True:
                if way is None or node["reactive"]:
                    answer = step(testing := testing or self.node(test))
                    testing = testing if answer == RUNNING else None
                    if way != (way := {SUCCESS: "then", FAILURE: "else"}.get(answer)):
                        running and running.close()
                        running = way and self.node(node[way])
                if (result := step(running) if way else answer) != RUNNING:
                    return result
                yield
        finally:
            for child in filter(None, [testing, running]):
                child.close()

    def guard(self, node, condition):
        with closing(self.node(node["child"])) as child:
            while (result := self.test(condition)) == SUCCESS and (
                result := step(child)
            ) == RUNNING:
                yield
        return result

    def for_(self, node, seconds):
        return self.timeout(node, seconds, at_the_end=SUCCESS)

    def timeout(self, node, seconds, at_the_end=FAILURE):
        end = self.now + seconds
        with closing(self.node(node["child"])) as child:
            while True:
                self.may_start &= self.now < end
                if (result := step(child)) != RUNNING:
                    return result
                if self.now >= end:
                    return at_the_end
                yield

    def retry(self, node, attempts):
        return self.loop(node["child"], attempts, goes_on=(FAILURE, UNKNOWN))

    def repeat(self, node, times):
        if "until" in node:
            return self.repeat_until(node["child"], times, node["until"])
        return self.loop(node["child"], times, goes_on=(SUCCESS,))

    def repeat_until(self, child, times, condition):
        for _ in range(times):
            if self.test(condition) == SUCCESS:
                break
            if (result := (yield from self.node(child))) != SUCCESS:
                return result
            yield
        return self.test(condition)

    def loop(self, child, times, goes_on):
        for lap in range(1000 if times == "forever" else times):
            if lap:
                yield
            if (result := (yield from self.node(child))) not in goes_on:
                break
        return result

    def invert(self, node, child):
        result = yield from self.node(child)
        return {SUCCESS: FAILURE, FAILURE: SUCCESS, UNKNOWN: UNKNOWN}[result]
