"""What jobs are told and what is kept of them: memory, context and skills."""
