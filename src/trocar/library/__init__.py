"""The public verbs, a module or a folder a topic. `verbs.Library` binds them to a folder."""
