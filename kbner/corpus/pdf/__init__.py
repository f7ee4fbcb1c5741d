"""Reading PDF: from positioned characters to the title, headings and paragraphs."""
