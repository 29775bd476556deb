"""Who may use each route: the lowest role that is let in. A new route needs its line here."""

_BY_ROLE = {
    "stranger": """
        POST /api/invitation
        PUT /api/invitation
        POST /api/session
        GET /invitation
    """,
    "viewer": """
        GET /
        GET /api/cases
        GET /api/cases/{case_id}
        GET /api/cases/{case_id}/picture
        GET /api/cases/{case_id}/pieces/{number}
        GET /api/cases/{case_id}/playback
        GET /api/collections
        GET /api/compare
        GET /api/find
        GET /api/in-step
        GET /api/library
        GET /api/live
        GET /api/notes
        PUT /api/password
        POST /api/search
        POST /api/search/file
        DELETE /api/session
        GET /api/session
        GET /openapi.json
    """,
    "editor": """
        GET /api/cases/{case_id}/agreement
        GET /api/cases/{case_id}/boxes
        POST /api/cases/{case_id}/boxes
        PATCH /api/cases/{case_id}/boxes/{box_id}
        GET /api/cases/{case_id}/arrays
        POST /api/cases/{case_id}/edits
        PATCH /api/cases/{case_id}/fields
        GET /api/cases/{case_id}/history
        POST /api/cases/{case_id}/labels/restore
        PUT /api/cases/{case_id}/name
        POST /api/cases/{case_id}/notes
        GET /api/cases/{case_id}/recording
        PUT /api/cases/{case_id}/reference
        POST /api/collections
        DELETE /api/collections/{collection_id}
        PATCH /api/collections/{collection_id}
        GET /api/exports/{job_id}/sheet
        GET /api/exports/{job_id}/video
        POST /api/fields
        GET /api/folders
        GET /api/jobs
        POST /api/jobs/add
        POST /api/jobs/demo
        POST /api/jobs/export
        POST /api/jobs/outside
        POST /api/jobs/procedure
        POST /api/jobs/split
        POST /api/jobs/switch
        POST /api/jobs/train
        DELETE /api/jobs/{job_id}
        POST /api/jobs/{job_id}/again
        GET /api/labels
        POST /api/labels
        DELETE /api/live
        PUT /api/live
        GET /api/live/setup
        GET /api/models
        DELETE /api/notes/{note_id}
        PATCH /api/notes/{note_id}
        POST /api/phases/rename
        GET /api/procedures
        GET /api/queue
        GET /api/report
        DELETE /api/tags
        GET /api/tags
        POST /api/tags
        DELETE /api/uploads
        POST /api/uploads
    """,
    "admin": """
        GET /api/audit
        GET /api/audit/export
        GET /api/cases/{case_id}/holders
        POST /api/cases/{case_id}/withdrawal
        GET /api/withdrawals
        DELETE /api/withdrawals/{alias}
        GET /api/retention
        PUT /api/retention
        POST /api/retention/erase
        DELETE /api/models/{number}
        DELETE /api/cases/{case_id}
        PUT /api/cases/{case_id}/endoscopic
        GET /api/backups/{job_id}
        POST /api/jobs/backup
        POST /api/jobs/check
        POST /api/jobs/restore
        GET /api/sharing
        PUT /api/sharing
        POST /api/sharing/address
        GET /api/users
        POST /api/users
        DELETE /api/users/{name}
        PATCH /api/users/{name}
    """,
}
RULES = {
    line.strip(): role for role, lines in _BY_ROLE.items() for line in lines.strip().splitlines()
}
