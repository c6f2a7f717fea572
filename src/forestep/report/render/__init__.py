"""Reports as charts, Markdown, JUnit, CSV and notebook HTML."""
