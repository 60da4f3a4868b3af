"""Cases for rules that remember."""


def test_a_case_gives_the_earlier_actions(bench):
    twice = "times_requested('refund_order', 'record', '90d') > 0"
    bench.change("rules", "not twice", tool="refund_order", when=twice, effect="deny")
    histories = [
        ([], "awaiting_review"),
        ([{}], "denied"),
        ([{"ago": "89d", "same": "record"}], "denied"),
        ([{"ago": "91d"}], "awaiting_review"),
        ([{"ago": "91d", "status": "unknown"}], "denied"),
        ([{"same": ["user", "conversation"]}], "awaiting_review"),
        ([{"status": "rejected"}, {"status": "undone"}], "awaiting_review"),
    ]
    cases = [
        {"earlier": [{"tool": "refund_order", **each} for each in earlier], "expect": {"status": status}}
        for earlier, status in histories
    ]
    assert [result.problems for result in bench.run(*cases).results] == [[]] * len(cases)
    assert "refund_order" in bench.says("denied", earlier=[{"tool": "refund_ordr"}])


def test_a_check_that_remembers_is_exercised(bench):
    check = {"that": "times_done('refund_order', 'user') < 3", "message": "Three are enough."}
    bench.change("tools", "refund_order", requires=[check])
    earlier = [{"tool": "refund_order", "times": 3}]
    run = bench.run({"earlier": earlier, "expect": {"status": "denied", "reason": "Three are enough."}})
    assert run.results[0].problems == [] and not any(part.check for _, part in run.unexercised)
