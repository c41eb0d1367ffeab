# The deepest chain of stack frames in a program, from what gcc -fcallgraph-info=su writes. Prints the bytes, and the
# chain on standard error. It fails on whatever it cannot follow, so the figure is a bound on Larder's own frames.
#
# Usage: awk [-v without=PATTERN] -f stack.awk calls.txt NAME.symbols NAME.s NAME.ci

function fail(why) {
  print "stack.awk: " why > "/dev/stderr"
  failed = 1
  exit 1
}

# A function local to the file is titled "FILE:NAME".
function symbol(title) {
  sub(/.*:/, "", title)
  return title in alias ? alias[title] : title
}

function source_line(place,   part, text, n) {
  split(place, part, ":")
  for (n = 0; n < part[2] + 0; ++n) getline text < part[1]
  close(part[1])
  return part[1] ":" text
}

function add_call(caller, callee) { callees[caller, ++call_count[caller]] = callee }

function add_calls(caller, pattern,   name, found) {
  for (name in frame) if (name ~ pattern && name in linked) { add_call(caller, name); found = 1 }
  if (!found && pattern !~ /^-/) fail("no function matches " pattern)
}

function resolve(caller, place,   text, pattern) {
  text = source_line(place)
  for (pattern in target_at) if (text ~ pattern) return add_calls(caller, target_at[pattern])
  fail("calls.txt does not say where the call at " place " goes")
}

# A visit is a function's name, with a + before it in a chain that has been through one of those that come `once`.
function depth(visit,   name, passed, i, callee, below) {
  if (visit in total) return total[visit]
  name = visit
  passed = sub(/^\+/, "", name) || name ~ once
  if (visit in open) fail("recursion through " name)
  if (!(name in frame) && name ~ /^_ZNK?6larder/) fail("no frame is known for " name)
  open[visit] = reached[name] = 1
  most[visit] = 0
  for (i = 1; i <= call_count[name]; ++i) {
    if (passed && callees[name, i] ~ once) continue
    callee = (passed ? "+" : "") callees[name, i]
    below = depth(callee)
    if (below > most[visit] && (without == "" || callee !~ without)) { most[visit] = below; deepest[visit] = callee }
  }
  delete open[visit]
  below = most[visit] + (name in frame ? frame[name] : 0)
  total[visit] = below
  return below
}

FILENAME ~ /txt$/ && $1 == "once" { once = $2 }
FILENAME ~ /txt$/ && $1 == "at" { target_at[$2] = $3 }
FILENAME ~ /txt$/ && $1 == "from" { target_from[$2] = $3 }
FILENAME ~ /txt$/ && $1 == "root" { roots = roots (roots == "" ? "" : "|") $2 }
FILENAME ~ /symbols$/ { linked[$NF] = 1 }
FILENAME ~ /\.s$/ && $1 == ".thumb_set" { split($2, pair, ","); alias[pair[1]] = pair[2] }

$1 == "node:" {
  split($0, quoted, "\"")
  name = symbol(quoted[2])
  if (quoted[4] ~ /bytes \(dynamic/) fail(name " has a frame of no fixed size")
  if (match(quoted[4], /[0-9]+ bytes/)) frame[name] = substr(quoted[4], RSTART, RLENGTH) + 0
  known[name] = 1
}

$1 == "edge:" {
  split($0, quoted, "\"")
  if (quoted[4] == "__indirect_call") indirect[symbol(quoted[2]), quoted[6]] = 1
  else add_call(symbol(quoted[2]), symbol(quoted[4]))
}

END {
  if (failed) exit 1
  for (call in indirect) {
    split(call, pair, SUBSEP)
    if (pair[1] in linked) resolve(pair[1], pair[2])
  }
  for (outside in target_from) for (each in known) if (each ~ outside) add_calls(each, target_from[outside])
  for (each in frame) if (each ~ roots && depth(each) > worst) { worst = depth(each); top = each }
  for (each in frame) {
    if (each in linked && !(each in reached)) fail(each " is linked, but no known call reaches it")
  }
  for (; top != ""; top = deepest[top]) {
    each = top
    sub(/^\+/, "", each)
    printf "%6d  %s\n", frame[each], each > "/dev/stderr"
  }
  print worst
}
