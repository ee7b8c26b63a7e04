"""The hold-out study: the production features, fits and metrics on one chronological split."""
