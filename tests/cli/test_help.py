import re

from generate import generated_files


def test_the_help_and_the_reference_group_the_commands_alike(cli):
    [reference] = [text for text in generated_files().values() if "\n### demo\n" in text]
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", cli("--help").out, re.MULTILINE)
    jobs = {job: re.findall(r"^  (\w+)", lines, re.MULTILINE) for job, lines in sections if job != "Options"}

    assert jobs["Catch regressions"] == ["diff", "accept", "schedule"]
    for job, names in jobs.items():
        section = reference.partition(f"\n## {job}\n")[2].partition("\n## ")[0]
        assert list(dict.fromkeys(re.findall(r"^### (\w+)", section, re.MULTILINE))) == names
