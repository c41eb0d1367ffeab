# Turns the C++ in Markdown pages into one source file, in which an error names the page and the line.
#
# A block's #include lines go to the top of the file. What it has up to the end of its last function is at namespace
# scope, and the rest is the body of a function. Inline code that starts with `larder::` or one of a node's usual
# variables is checked as a type or an expression.

function at(line) { return "#line " line " \"" FILENAME "\"\n" }

function end_block() {
  blocks = blocks "namespace block_" ++count " {\n" outer "auto body() {\n" inner "}\n}\n"
  outer = inner = ""
}

function take_code(line) {
  gsub(/\{\.\.\.\}/, "{}", line)
  if (line ~ /^#include/) {
    includes = includes at(FNR) line "\n"
    return
  }
  inner = inner at(FNR) line "\n"
  if (line ~ /^[a-z][A-Za-z_:]* [a-z_]+\(.*\) \{/) in_function = 1
  if (in_function && line ~ /^([^ ].*)?\}$/) {
    outer = outer inner
    inner = ""
    in_function = 0
  }
}

function take_prose(line,    parts, size, i) {
  size = split(line, parts, "`")
  for (i = 2; i < size; i += 2) {
    if (parts[i] ~ /^larder::(c|server|testing)$/) continue
    if (parts[i] !~ /^(larder::|(node|config|board|flash|wake)\.[a-z_]+($|\(| =))/) continue
    spans = spans at(FNR) "using Span" ++count " = __typeof__(" parts[i] ");\n"
  }
}

/^```/ {
  if (fence == "```cpp") end_block()
  fence = fence == "" ? $0 : ""
  next
}
fence == "```cpp" { take_code($0) }
fence == "" { take_prose($0) }

END { printf "%s#include \"docs/context.hpp\"\nnamespace manual {\n%s%s}\n", includes, blocks, spans }
