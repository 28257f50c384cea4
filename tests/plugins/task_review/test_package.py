def test_task_review_is_a_bundled_manifest_that_starts_disabled(open_host):
    [package] = open_host(only=["task_review", "workspace"]).packages.list()
    manifest = package.manifest
    assert (package.id, manifest.version, package.enabled) == ("task-review", "1.1.0", False)
    assert {path.name for path in package.path.iterdir()} == {"plugin.json", "verification.json"}
    assert not manifest.executable
    assert [(panel.kind, panel.side) for panel in manifest.workspace.panels] == [
        ("original_case", "left"),
        ("form", "right"),
    ]
    assert [(field.id, field.label, field.options) for field in manifest.workspace.fields] == [
        ("execution_accuracy", "用例执行准确性", ("通过", "失败")),
        ("execution_note", "用例执行准确性备注", ()),
        ("result_correctness", "测试结果正确性", ("通过", "失败")),
        ("result_note", "测试结果正确性备注", ()),
    ]
