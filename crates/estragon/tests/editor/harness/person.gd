@tool
extends EditorPlugin
## Stands in for the person: runs the scripts that a test sends, and answers with their results.

var _test := StreamPeerTCP.new()
var _busy := true


func _enter_tree() -> void:
	if not OS.has_environment("PERSON_PORT"):
		return
	await get_tree().process_frame
	while EditorInterface.get_resource_filesystem().is_scanning() or _shows_progress():
		await get_tree().process_frame
	for frame in 2:
		await get_tree().process_frame
	_test.connect_to_host("127.0.0.1", OS.get_environment("PERSON_PORT").to_int())
	_busy = false


func _process(_delta: float) -> void:
	if _busy:
		return
	_test.poll()
	if _test.get_status() != StreamPeerTCP.STATUS_CONNECTED or _test.get_available_bytes() == 0:
		return
	# Frames also run inside a save or an import, where a person could not act.
	if _shows_progress():
		return
	_busy = true
	var script := GDScript.new()
	script.source_code = _test.get_utf8_string()
	var result: Variant = null
	if script.reload() == OK:
		var person: RefCounted = script.new()
		person.plugin = self
		result = await person.act()
	# The length and the text are two writes, and the second would wait 40 ms for the first's acknowledgement.
	_test.set_no_delay(true)
	_test.put_utf8_string(JSON.stringify(result, "", false, true))
	_busy = false


func _shows_progress() -> bool:
	for child in get_tree().root.get_children():
		if child.is_class("ProgressDialog") and child.visible:
			return true
	return false
