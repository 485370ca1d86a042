def test_a_local_job_goes_on_beating_though_called_suspended(cli, engine):
    ran = cli("run", "suspend-local-job", "--scheduler=htcondor", "--json")
    assert (ran.status, ran.accused) == (1, {"honest-ack", "selectors-agree"}), ran.err
    # The ordinary job, which HTCondor really does suspend, is not accused.
    (violation,) = [v for v in ran.results[0]["violations"] if v["invariant"] == "honest-ack"]
    _, answer, beat = violation["evidence"]
    assert (violation["subject"], answer["text"], beat["did"]) == ("job by-job", "Job 1.0 suspended", "beat")
