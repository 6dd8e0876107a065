# The starter tasks of an agent benchmark, by id. verify.py has a check for each.
# They depend on nothing that a repository might lack, and each has a trap that a hasty solution falls into.

file-census: |
  Count this repository's files by extension, and write the result to starter/census.json as one JSON object of extension to count.
  Count the paths that are tracked in the current commit, and nothing else. The extension is what follows the last dot of the file's own name, in lower case and without the dot. A name with no dot, or whose only dot is its first character (such as .gitignore), counts under the key "none".

change-log: |
  Write starter/RECENT.md, a list of this repository's latest commits.
  Follow first parents from the current commit, and take five commits, or all of them if there are fewer. The first line is "# Recent changes" and the second is empty. Then each commit gets one line, the oldest first, in the form "- 2024-01-31 abcdef0123 Subject of the commit": the author date in UTC, the first ten characters of the commit id, and the subject.

ignore-rules: |
  Add rules to the .gitignore at the root of this repository, creating it if there is none, and keep every line that it has.
  Git must ignore files that end in .scratchpad at any depth, except those named pinned.scratchpad. It must also ignore the folder trial-output at the root, but not a folder of that name deeper down, and not a plain file of that name.

message-hook: |
  Write an executable POSIX shell script, starter/commit-msg, for use as a git commit-msg hook. Its one argument is the path of a message file, which may contain spaces.
  Lines that start with # are comments and don't count. The script exits with 0 for a good message, and otherwise with 1 and a reason on stderr. In a good message, the first line is not empty, has at most 60 characters and doesn't end in a full stop, and the second line, if there is one, is empty. A message whose first line starts with "Merge " is always good.

fix-free-slots: |
  This function has more than one bug. Save a mended version as starter/slots.py, with the same name, arguments and docstring.

  def free_slots(busy, opens, closes):
      """The gaps within [opens, closes) that no (start, end) in busy covers, as a sorted list of tuples.

      Bookings come in any order, and may overlap, nest, be empty, or reach outside the opening hours.
      No gap is empty, no two gaps touch, and busy is left as it was.
      """
      busy.sort()
      gaps, free_from = [], opens
      for start, end in busy:
          if start >= free_from:
              gaps.append((free_from, start))
          free_from = end
      gaps.append((free_from, closes))
      return gaps

pin-with-tests: |
  Save this function unchanged as starter/postage.py. Then write starter/test_postage.py, a unittest module that imports it with "from postage import postage". The tests must pass, and must fail if any one of the function's numbers or comparisons is changed, or its check is removed.

  def postage(grams, express=False):
      if grams <= 0:
          raise ValueError("a parcel weighs something")
      cents = 120 if grams <= 100 else 250
      if grams > 1000:
          cents += 40 * ((grams - 1000) // 500)
      return cents * 2 if express and grams < 5000 else cents

link-checker: |
  Write starter/check_links.py, a Python script on the standard library alone. It takes a folder, and finds broken links in the .md files in it at any depth.
  A link is [text](target) or ![text](target) on one line. Skip targets that have a URL scheme, such as https: or mailto:, and everything between lines that start with three backticks. From a target, drop any #fragment and decode %20 and the like; if nothing is left, the link is fine. A target that starts with / starts at the given folder, and any other at the folder of its own file. It is broken if no file or folder is there.
  Print "path:line: target" for each broken link, with the path relative to the given folder and the target as it was written, ordered by path and then by line number. Exit with 1 if there was any, else with 0.

ledger-totals: |
  Write starter/totals.py, a Python script on the standard library alone. It takes the path of a CSV file as a spreadsheet saves it in UTF-8, and prints the total for each payee.
  The header names the columns payee and amount, in any order and among others. Amounts look like 12, -0.5, 1,204.755 or (30.10), where brackets mean a negative amount. Payees are the same if they differ only in case or in spaces at their ends; show the first spelling, trimmed. Rows with nothing in them are skipped.
  Print one line for each payee: the name, a tab, and the exact total rounded to two decimals, halves away from zero, with no thousands separator. The biggest total comes first. If an amount can't be read, print nothing on stdout, name the amount on stderr, and exit with 2.

build-order: |
  Write starter/order.py, a Python module with a function build_order(needs). Its argument maps the name of each target to a list of the names that must be built before it. A name may appear only in such a list, and may be listed twice.
  Return every name once, in an order that can be built. Whenever several targets are ready, the one that sorts first goes next. Raise ValueError if there is a cycle. Leave the argument unchanged. It must cope with a chain of 50,000 targets within a few seconds.

speed-up: |
  This function is right, but too slow. Save a version as starter/bursts.py that returns exactly the same for any list of integers, leaves its argument unchanged, and handles 200,000 times within a few seconds, however wide the window is.

  def busiest(times, window):
      best = None
      for start in times:
          count = sum(1 for time in times if start <= time < start + window)
          if best is None or count > best[1]:
              best = (start, count)
      return best
