"""Files in; messages, links, words and names out."""
