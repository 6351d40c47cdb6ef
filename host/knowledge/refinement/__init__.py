"""Reviews of past jobs, each of which may propose a lesson or an edit of a skill for the owner to decide on."""
