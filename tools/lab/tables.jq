# Prints the judge's results, which are the input, as markdown tables.
def percent: if . == null then "-" else "\(. * 100 | floor)%" end;
def row: "| \(map(tostring) | join(" | ")) |";
def kinds(field): map(field) | unique | length;
def count(condition): map(select(condition)) | length;
def right: "\(count(.faults == [])) of \(length)";
def expected: .[0].causes // [] | map("`\(.)`") | join(" and ");

def table($heading; cells):
  select(length > 0)
  | ($heading | row), "|\($heading | map("---") | join("|"))|",
    (to_entries | group_by(.value | [.program, .incident]) | sort_by(.[0].key) | .[] | map(.value) | cells | row),
    "";

def incidents:
  table(["Incident", "Expected", "Right", "Least blame on the guilty", "JDKs", "Collectors"];
    ["`\(.[0].incident)`", expected, right, (map(.blame | numbers) | min | percent), kinds(.jdk), kinds(.gc)]);

def most(harm): map(select(.span_ms > 0) | (.harm | harm | numbers) / .span_ms) | max | percent;

def healthy:
  table(["Program", "Case", "Runs", "Healthy", "Minor", "Serious", "Most stopped", "Most denied", "JDKs", "Collectors"];
    [.[0].program, .[0].incident, length, count(.severity == "healthy"), count(.severity == "minor"),
      count(.severity == "serious"), most(.stopped_ms), most(.denied_ms), kinds(.jdk), kinds(.gc)]);

def staged:
  table(["Program", "Case", "Expected", "Runs", "Throughput lost", "Right, where a third was lost", "Right, in the rest"];
    [.[0].program, .[0].incident, expected, length,
      (map(.lost | numbers) | "\(min | percent) to \(max | percent)"),
      (map(select(.hurt)) | right), (map(select(.hurt | not)) | if length > 0 then right else "-" end)]);

(map(select(.program == null)) | incidents),
(map(select(.program and .causes == ["none"])) | healthy),
(map(select(.program and .causes != ["none"])) | staged),
"\(right) runs were right."
