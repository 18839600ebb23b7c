"""Where tasks run, and how they outlive an interruption. No result depends on either."""
