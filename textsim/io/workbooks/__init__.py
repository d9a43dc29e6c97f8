"""Copying an Excel workbook without some rows. Its XML is edited, so what the rows do not touch stays as it is."""
