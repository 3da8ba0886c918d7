from crossver.domain.blame.calls import Call, CallPair, Trace, differing_calls, suspects


def call(command, stdout="", exit_code=0):
    tool, *arguments = command.split()
    return Call(tool, tuple(arguments), exit_code, stdout, "")


def test_calls_that_differ_only_in_order_or_in_masked_text_do_not_differ():
    on = [call("cat", "a"), call("cat", "b"), call("mktemp", "/tmp/tmp.aaaaaaaaaa\n")]
    against = [call("cat", "b"), call("mktemp", "/tmp/tmp.bbbbbb\n"), call("cat", "a")]

    assert differing_calls(Trace(on), Trace(against)) == []


def test_a_call_that_differs_by_itself_comes_before_those_that_follow_from_it():
    on = Trace([call("true"), call("rm x"), call("ls a", "a"), call("head -1", exit_code=1)])
    against = Trace([call("true"), call("ls b", "b"), call("head -1")])

    pairs = differing_calls(on, against)

    assert pairs[0] == CallPair("head", on.calls[3], against.calls[2])
    assert suspects(on, against, pairs) == ["head", "ls", "rm", "true"]


def test_a_call_beyond_the_end_of_a_full_log_is_not_said_to_be_missing():
    assert differing_calls(Trace([call("ls")]), Trace([], cut=True)) == []
