"""The handlers of the pages. A GET changes nothing, and a POST ends in a redirect."""
