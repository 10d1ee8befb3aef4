"""Measures of Worldgate, always as `worldgate dev` ships."""
