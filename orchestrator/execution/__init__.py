"""From missing cells to tasks, and from tasks to stored cells."""
