import numpy as np

from tests.daemon.running import ok, refusal, run_nird
from tests.daemon.wheat import define

WORD = {"operator": "Shift 2", "reason": "wrong cup"}


def recompute(api, scans=(), **how):
    return api.post("/v1/recomputations", json={"scans": dict(scans), **how})


def history(api, scan):
    return ok(api.get(f"/v1/scans/{scan['id']}/revisions"))["items"]


def test_a_scan_is_named_later_and_renamed_only_with_a_reason(bench):
    scan = ok(bench.scan())
    path = f"/v1/scans/{scan['id']}/sample"
    assert bench.scans(unnamed=True) == [scan]
    for _ in range(2):
        named = ok(bench.put(path, json={"sample_id": "00417"}))
    assert named == scan | {"sample_id": "00417", "revision": 2}
    refusal(bench.put(path, json={"sample_id": "417"}), 422, "reason_needed")
    renamed = ok(bench.put(path, json={"sample_id": "417", **WORD}))
    assert history(bench, scan) == [scan, named, renamed]
    assert (bench.scans(sample_id="00417"), bench.scans(sample_id="417")) == ([], [renamed])
    entry = ok(bench.get(f"/v1/audit?subject=scan/{scan['id']}"))["items"][0]
    assert entry.items() >= WORD.items()
    assert (entry["old"]["sample_id"], entry["new"]["sample_id"]) == ("00417", "417")


def test_a_voided_scan_gives_no_number_and_keeps_its_past(lab):
    scan = ok(lab.scan(product="wheat"))
    path = f"/v1/scans/{scan['id']}/void"
    refusal(lab.post(path, json={"operator": "Shift 2", "reason": " "}), 422, "malformed_request")
    for _ in range(2):
        voided = ok(lab.post(path, json=WORD))
    assert (voided["voided"], voided["status"], voided["verdict"]) == (True, "invalid", "undecided")
    assert [result["value"] for result in voided["results"]] == [None, None]
    assert history(lab, scan) == [scan, voided]
    assert ok(recompute(lab, product="wheat", store=True, **WORD))["scans"] == 0


def test_results_come_out_the_same_after_everything_else_has_changed(lab, make_flour_model, start):
    ok(lab.scan(product="wheat", positions=2))
    ok(lab.scan())
    lab.inject("saturate")
    ok(lab.scan(product="wheat"))
    ok(lab.upload("flour", make_flour_model(offset=2)))
    ok(define(lab, protein={"basis": 14}))
    assert ok(recompute(start())) == {"scans": 3, "differing": 0, "changes": [], "stored": False}


def test_another_model_lists_the_verdicts_that_would_change(lab, make_flour_model):
    scans = []
    for protein in (9.5, 12, 13.3):
        lab.place(protein=protein, moisture=13)
        scans.append(ok(lab.scan(product="wheat")))
    ok(lab.upload("flour", make_flour_model(offset=1)))
    found = ok(recompute(lab, model="flour"))
    (change,) = found["changes"]
    assert (found["differing"], change["before"], change["after"]["verdict"]) == (
        3,
        scans[2],
        "fail",
    )
    assert lab.scans()[::-1] == scans
    refusal(recompute(lab, model="flour", store=True), 422, "malformed_request")
    ok(recompute(lab, model="flour", store=True, **WORD))
    first, second = history(lab, scans[2])
    assert (first, second["verdict"]) == (scans[2], "fail")
    assert ok(recompute(lab, model="flour", store=True, **WORD))["differing"] == 0
    ok(recompute(lab, model="flour", version=1, store=True, **WORD))
    assert history(lab, scans[2])[-1] == first | {"revision": 3}


def test_another_white_changes_the_spectrum_by_their_ratio(start):
    api = start(noise=0, others={"second": {}})
    api.take_references()
    scan = ok(api.scan())
    before = api.spectrum(scan)["values"]
    api.inject("lamp_drift", size=-0.05)
    white = ok(api.reference("white"))
    ok(recompute(api, {"scan_id": scan["id"]}, white_id=white["id"], store=True, **WORD))
    np.testing.assert_allclose(
        api.spectrum(scan)["values"], np.add(before, np.log10(0.95)), atol=1e-9
    )
    assert ok(recompute(api))["differing"] == 0
    foreign = ok(api.post("/v1/instruments/second/references/white"))
    refusal(recompute(api, white_id=foreign["id"]), 422, "reference_mismatch")
    refusal(recompute(api, dark_id=white["id"]), 422, "reference_mismatch")


def test_accepting_a_changed_white_is_audited(bench):
    bench.inject("lamp_drift", size=-0.2)
    white = ok(bench.reference("white", accept_change=True, **WORD))
    entry = ok(bench.get("/v1/audit?subject=instrument/bench"))["items"][0]
    assert (entry["action"], entry["operator"], entry["new"]) == ("accept_change", "Shift 2", white)


def test_the_trail_pages_through_every_kind_of_change(lab):
    page = ok(lab.get("/v1/audit?limit=3"))
    rest = ok(lab.get(f"/v1/audit?cursor={page['next']}"))
    actions = [each["action"] for each in page["items"] + rest["items"]]
    assert (actions, rest["next"]) == (["define", "activate", "add", "activate", "add"], None)


def test_the_commands(bench, tmp_path):
    operator = "班长"

    def nird(*arguments):
        done = run_nird(*arguments, "--url", bench.url, folder=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    limits = "limits = { fail_below = 11 }"
    (tmp_path / "wheat.toml").write_text(
        f'[[constituents]]\nname = "protein"\nmodel = "flour"\n{limits}'
    )
    assert nird("product", "wheat.toml") == 'wheat, version 1: "protein"\n'
    assert nird("worklist", "00417", "B", "--product", "wheat").count("wheat") == 2
    bench.place(protein=10)
    assert "ok, FAIL: protein" in nird("scan", "00417", "--field", "lot=7")
    assert nird("worklist", "--cancel", "2") == ""
    signed = "--operator", operator, "--reason", "typo"
    assert '"00418"' in nird("name", "1", "00418", *signed)
    assert nird("recompute", "1") == ""
    assert "withheld" in nird("void", "1", *signed)
    assert nird("audit", "scan/1").count(operator) == 2


def test_another_model_leaves_a_scan_under_the_limits_that_it_had(lab):
    lab.place(protein=9.5, moisture=13)
    assert ok(lab.scan(product="wheat"))["verdict"] == "fail"
    ok(define(lab, protein={"limits": {"fail_below": 5}}))
    assert ok(recompute(lab, model="flour"))["differing"] == 0
    assert ok(recompute(lab, product="wheat"))["changes"][0]["after"]["verdict"] == "pass"
