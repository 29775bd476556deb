"""Every command, Python verb and route, in an order in which each can follow the last.

Names in braces are filled in by `sizes.py`. A route's body follows it, as JSON or as `@file`.
"""

# ruff: noqa: E501 (a job is a row of a table)

from typing import NamedTuple


class Job(NamedTuple):
    name: str
    command: str = ""
    verb: str = ""
    route: str = ""
    # Whole-library work is the same code through every interface, so it is timed as a command
    # alone, and on libraries of up to so many cases.
    long_up_to: int | None = None


ANY_SIZE = 10**9
CASE = "/api/cases/{one}"
MOMENT = '{{"case_id": "{one}", "start_s": 720, "end_s": 740}}'
PAINT = '{{"kind": "paint", "start_s": 0, "end_s": 9, "label": "ClippingCutting"}}'

READING = [
    Job("Open", "init", "init()", "GET /api/library"),
    Job("List the cases", "cases", "cases()", "GET /api/cases"),
    Job("A page of cases", "", "timelines()", "GET /api/cases?limit=48&text=s3&sort=duration"),
    Job("A case", "labels list video01", "case('video01'), recordings('video01'), labels('video01')", f"GET {CASE}"),
    Job("Its phases", "phases {last}", "phases('{last}'), doubts('{last}'), edit_state('{last}')"),
    Job("Its arrays", "", "features('{last}'), descriptors('{last}'), probabilities('{last}'), encode_arrays('{last}')", f"GET {CASE}/arrays"),
    Job("A picture", "", "thumbnail('video01', 720)", f"GET {CASE}/picture?t=720"),
    Job("Playing", "", "playable_file('video01')", f"GET {CASE}/playback"),
    Job("The original, whole", route=f"GET {CASE}/recording"),
    Job("A converted piece", "", "piece('video01', 720, 722)", f"GET {CASE}/pieces/360"),
    Job("Search, first", "search video01 --start 720 --end 740", "search('video01', start=720, end=740)", f'POST /api/search {{{{"moment": {MOMENT}}}}}'),
    Job("Search in a phase", "search video01 --start 720 --end 740 --phase Preparation", "search('video01', start=720, end=740, phases='Preparation')", f'POST /api/search {{{{"moment": {MOMENT}, "phases": ["Preparation"]}}}}'),
    Job("Search for a whole case", "search video01", "search('video01')"),
    Job("Search by a clip", "search {clip}", "search('{clip}')", "POST /api/search/file?name=a.mp4 @{clip}"),
    Job("Search by a still", "search {still}", "search('{still}')", "POST /api/search/file?name=a.jpg @{still}"),
    Job("Find by name", "find clipping", "find('clipping')", "GET /api/find?name=clipping&limit=48"),
    Job("A learning curve", "report --json --by surgeon --against number", "cohort(by='surgeon', against='number')", "GET /api/compare?by=surgeon&against=number"),
    Job("List labels", "labels list", "label_sets(), label_names()"),
    Job("Export labels", "labels export -o {out}/all.csv", "export_labels('{out}/all.csv'), encode_labels()", "GET /api/labels"),
    Job("Export predictions", "labels export --predicted -o {out}/predicted.csv", "export_labels('{out}/predicted.csv', predicted=True)"),
    Job("Score", "score {truth} {truth}"),
    Job("List fields", "fields list", "fields()"),
    Job("Aliases", "aliases", "aliases()"),
    Job("Notes", "", "notes('view')", "GET /api/notes?words=view"),
    Job("Collections", "", "collections(), collection('Talk 0')", "GET /api/collections"),
    Job("Compare", "", "cohort(), compare('video01')", "GET /api/compare?case={one}"),
    Job("Two cases in step", "", "in_step('video01', 'video02')", "GET /api/in-step?first={one}&second={two}"),
    Job("Report", "report -o {out}/report.html", "report('{out}/report.html'), encode_report()", "GET /api/report"),
    Job("Review queue", "", "review_queue()", "GET /api/queue"),
    Job("History and agreement", "", "", f'GET {CASE}/history ; GET {CASE}/agreement ; PUT {CASE}/reference {{{{"annotator": ""}}}}'),
    Job("What is hidden", "outside list", "privacy_of_all(), privacy('video01')", "GET /api/sharing"),
    Job("List procedures", "procedures", "procedures(), unrecognised()", "GET /api/procedures"),
    Job("A case's procedure", "", "procedure('video01')"),
    Job("List models", "models list", "models()", "GET /api/models"),
    Job("Export a model", "models export 2 -o {out}/m.trocar", "export_model(2, '{out}/m.trocar')"),
    Job("Back up", "backup {out}/work.zip", "backup('{out}/work.zip')"),
    Job("Clip of 20 s", "clip video01 --start 720 --end 740 -o {out}/a.mp4", "clip('video01', start=720, end=740, output='{out}/a.mp4')", f'POST /api/jobs/export {{{{"moments": [{MOMENT}]}}}}'),
    Job("Fetch that clip", route="GET /api/exports/1/video ; GET /api/exports/1/sheet"),
    Job("Clip a collection", "clip --collection 'Talk 0' -o {out}/b.mp4", "clip_collection('Talk 0', output='{out}/b.mp4'), reel([('video01', 1, 2)], output='{out}/c.mp4')"),
    Job("Follow a 32 s file", "live {recording}", "live('{recording}')"),
    Job("The live page", route="GET /api/live ; GET /api/live/setup ; PUT /api/live {{}} ; DELETE /api/live"),
    Job("Folders and jobs", route="GET /api/folders ; GET /api/jobs ; DELETE /api/jobs/1"),
]  # fmt: skip

WRITING = [
    Job("Import a label file", "labels import {labels}", "import_labels('{labels}')", "POST /api/labels?name=video02.csv @{labels}"),
    Job("Import every label", "labels import {truth} --annotator B", "import_labels('{truth}', annotator='B')"),
    Job("Choose the reference", "labels reference video03 B", "choose_reference('video03', annotator='B')"),
    Job("Edit", "", "edit_labels('video01', edit=paint), set_labels('video04', timeline)", f'POST {CASE}/edits {{{{"version": "{{version}}", "change": {PAINT}}}}}'),
    Job("Search after an edit", "", "search('video02', start=60, end=80, phases='Preparation')", f'POST /api/search {{{{"moment": {MOMENT}, "phases": ["Preparation"]}}}}'),
    Job("Clear and restore labels", "labels clear video05 --track tools ; labels history video05 ; labels restore video05 --track tools", "clear_labels('video05', track='tools'), label_history('video05'), label_authors('video05'), case_history('video05'), agreement('video05'), restore_labels('video05', track='tools')", f'POST {CASE}/labels/restore {{{{"revision": 1}}}}'),
    Job("Rename and merge labels", "labels rename Hook Cautery ; labels merge Bipolar --into Cautery", "rename_label('Hook', to='Cautery')"),
    Job("Rename a case, and back", "cases --rename video05 other ; cases --rename other video05", "rename_case('video05', to='other'), rename_case('other', to='video05')", f'PUT {CASE}/name {{{{"name": "video01"}}}}'),
    Job("Rename a phase, and back", route='POST /api/phases/rename {{"phase": "Preparation", "to": "Access"}} ; POST /api/phases/rename {{"phase": "Access", "to": "Preparation"}}'),
    Job("A case's tools and tags", "presence {last}", "presence('{last}')"),
    Job("Teach, list and remove a tag", "tags teach Smoke --right video01@720-740 --wrong video02@60-80 ; tags ; tags remove Smoke", "teach_tag('Smoke', right=[('video01', 720, 740)], wrong=[('video02', 60, 80)]), tags(), remove_tag('Smoke')", f'POST /api/tags {{{{"name": "Smoke", "right": [{MOMENT}], "wrong": [{MOMENT.replace("7", "1")}]}}}} ; GET /api/tags ; DELETE /api/tags?name=Smoke'),
    Job("Set a field", "fields set video01 site=A", "set_fields('video01', dict(site='A'))", f'PATCH {CASE}/fields {{{{"site": "A"}}}}'),
    Job("Import every case's fields", "fields import {fields}", "import_fields('{fields}')", "POST /api/fields?name=fields.csv @{fields}"),
    Job("Add, edit, share and remove a note", "", "add_note('video01', time=1, text='a'), edit_note(1, text='b'), share_note(1, shared=False), remove_note(1)", f'POST {CASE}/notes {{{{"time_s": 1, "text": "a"}}}} ; PATCH /api/notes/1 {{{{"shared": false}}}} ; DELETE /api/notes/1'),
    Job("Fill, share and remove a collection", "", "collect('Talk 0', moments=[('video01', 1, 2)]), change_collection(1, shared=True), remove_collection(1)", f'POST /api/collections {{{{"name": "Talk 0", "moments": [{MOMENT}]}}}} ; PATCH /api/collections/1 {{{{"shared": true}}}} ; DELETE /api/collections/1'),
    Job("Hide, show and reset a view", "outside hide video01 --start 720 --end 730 ; outside show video01 --start 720 --end 730 ; outside reset video01 --start 720 --end 730", "correct_outside('video01', start=720, end=730, outside=True)"),
    Job("List, draw and take away boxes", "outside boxes video01 ; outside cover video01 --box 0,0,0.5,0.25 --end 10 ; outside uncover video01 97f0d372", "boxes('video01'), draw_box('video01', (0, 0, 0.5, 0.25), end=10), set_box('video01', '97f0d372', hides=False)", f'GET {CASE}/boxes ; POST {CASE}/boxes {{{{"left": 0, "top": 0, "right": 0.5, "bottom": 0.25, "end_s": 10}}}} ; PATCH {CASE}/boxes/97f0d372 {{{{"hides": false}}}}'),
    Job("Learn from those corrections", "outside learn", "learn_outside()", "POST /api/jobs/outside"),
    Job("Say what is endoscopic", "outside not-endoscopic video05", "set_endoscopic(False, cases=['video05'])", f'PUT {CASE}/endoscopic {{{{"is_endoscopic": false}}}} ; PUT /api/sharing {{{{"is_endoscopic": true}}}}'),
    Job("Add, list and remove a user", "users add editor-2 --role editor ; users ; users remove editor-2", "add_user('editor-2', role='editor'), set_role('editor-2', role='viewer'), users(), remove_user('editor-2')", 'POST /api/users {{"name": "editor-2", "role": "editor"}} ; PATCH /api/users/editor-2 {{"role": "viewer"}} ; GET /api/users ; DELETE /api/users/editor-2 ; POST /api/sharing/address'),
    Job("Accept an invitation, and sign in", route='POST /api/invitation {{"invitation": "{invitation}"}} ; PUT /api/invitation {{"invitation": "{invitation}", "password": "four quite plain words"}} ; POST /api/session {{"name": "editor-1", "password": "four quite plain words"}}'),
    Job("Change a password, and sign out", route='PUT /api/password?token={token} {{"current": "four quite plain words", "new": "five other plain words too"}} ; GET /api/session ; DELETE /api/session'),
    Job("Upload 32 s, and erase it", route="POST /api/uploads?name=spare.mp4&beside=2000-01-01 @{recording} ; DELETE /api/uploads?path=2000-01-01/spare.mp4"),
    Job("Add 32 s", "add {recording}", "add('{recording}')", 'POST /api/uploads?name=new.mp4 @{recording} ; POST /api/jobs/add {{"places": [{answer}]}}'),
    Job("Search after an add", "", "search('video02', start=60, end=80)", f'POST /api/search {{{{"moment": {MOMENT}}}}}'),
    Job("Read and export the audit log", "audit ; audit -o {out}/audit.csv", "audit(last=100), export_audit('{out}/audit.csv'), encode_audit()", "GET /api/audit ; GET /api/audit/export"),
    Job("Set a retention rule, and list what is due", "remove --due-after 10y", "set_retention(120), retention(), remove_due([])", 'PUT /api/retention {{"months": 120}} ; GET /api/retention ; POST /api/retention/erase {{"case_ids": []}}'),
    Job("What holds a case, and withdrawals", "", "holders('video01'), withdrawn_cases()", f"GET {CASE}/holders ; GET /api/withdrawals"),
    Job("Withdraw a case, and lift that", "", "lift_withdrawal(remove('video01', with_labels=True, withdrawn=True).aliases[0])", f"POST {CASE}/withdrawal ; DELETE /api/withdrawals/{{one}}"),
    Job("Remove a case", "remove --yes {last}", "remove('{last}', with_labels=True)", "DELETE /api/cases/{two}?with_labels=true"),
]  # fmt: skip

LONG = [
    Job("Online phases of a case", "phases video01 --online", long_up_to=ANY_SIZE),
    Job("Check", "check", "check", "POST /api/jobs/check", long_up_to=ANY_SIZE),
    Job("Use another phase model", "models use 2", "use_model", "POST /api/jobs/switch", ANY_SIZE),
    Job("Remove a model", "models remove 1", "remove_model", "DELETE /api/models/{number}", ANY_SIZE),
    Job("Export and import it", "models export 2 -o {out}/m.trocar ; models import {out}/m.trocar", "import_model", long_up_to=ANY_SIZE),
    Job("Back up, and restore in place", "backup {out}/work.zip ; restore {out}/work.zip", "restore", "POST /api/jobs/backup ; GET /api/backups/1 ; POST /api/jobs/restore ; POST /api/jobs/1/again", long_up_to=ANY_SIZE),
    Job("Join two recordings, and undo it", "clip video01 --start 700 --end 720 -o {out}/p1.mp4 ; clip video01 --start 720 --end 740 -o {out}/p2.mp4 ; add --case joined {out}/p1.mp4 {out}/p2.mp4 ; split joined", "split", "POST /api/jobs/split", ANY_SIZE),
    Job("Name a case's procedure, and back", "fields set video01 procedure=Cholecystectomy ; fields set video01 procedure=Gallbladder", "name_procedure", "POST /api/jobs/procedure", ANY_SIZE),
    Job("Draw the demo, in an empty library", route="POST /api/jobs/demo", long_up_to=0),
    Job("Quick refit", "train phases --quick", long_up_to=80),
    # With the seed of the first training, the encoder and its features would be there already.
    Job("Train both models", "train --seed 1", "train", "POST /api/jobs/train", 80),
    Job("Evaluate phases, one fold", "evaluate phases --test video01", "evaluate_phases", long_up_to=5),
    Job("Evaluate search, one split", "evaluate search --splits 1", "evaluate_search", long_up_to=5),
    Job("Change the encoder", "init --encoder resnet18.tv_in1k --switch", "use_encoder", long_up_to=5),
    Job("Resample to 0.5 Hz", "resample --rate 0.5", "resample", long_up_to=50),
]  # fmt: skip

JOBS = READING + WRITING + LONG
# These wait to be stopped, or make a library of their own.
ELSEWHERE = {"serve": "benchmarks.web", "demo": "time trocar demo", "watch": "as add"}
