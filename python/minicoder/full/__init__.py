"""All that the book does not print: one folder for each subject, which `app` joins."""
