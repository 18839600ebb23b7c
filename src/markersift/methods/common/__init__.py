"""The toolkit that several methods share: screens, paths, refits and learners."""
