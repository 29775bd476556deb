"""The search index: quantised codes in shards, ranking, filters, and finding a clip's source."""
