# Compares gcwhy's JSON report with what was staged, which is in $truth[0].
$truth[0] as $staged
| (first(.jvms[] | select(.pid == $staged.pid)) // null) as $jvm
| $jvm.verdict as $verdict
| [$verdict, $verdict.other_findings[]?] as $findings
| ([$findings[] | select(.cause == $staged.causes[0]) | .culprits[]?
    | select(.pid | IN($staged.guilty[])) | .share] | add // 0) as $share
| ($staged.causes == ["none"]) as $healthy
# The share of its throughput that the client of a real program lost.
| (if $staged.baseline then 1 - $staged.traced.per_s / $staged.baseline.per_s else null end) as $lost
| ($lost >= 1 / 3) as $hurt

| def severity_is(allowed):
    select($verdict.severity | IN(allowed) | not) | "it is \($verdict.severity), for \($verdict.cause)";

  def cause_is_staged:
    (select($verdict.cause | IN($staged.causes[]) | not) | "the verdict is \($verdict.cause)"),
    ($staged.causes - [$findings[].cause] | .[] | "\(.) is not shown"),
    (select($staged.guilty != [] and $share < 0.85) | "the guilty have \($share) of the blame"),
    ($staged.mentions[] as $text | select($verdict | tojson | contains($text) | not)
      | "the verdict does not mention \($text)");

  def incident_faults:
    (select($jvm.phases == []) | "no GC phase was seen"),
    if $healthy then severity_is("healthy") else cause_is_staged end,
    (select($staged.damage and ([$verdict.damage[]?] == [])) | "no damage is shown");

  # A fault that cost the client little may get any severity, but no alarm for another cause.
  def program_faults:
    if $healthy then severity_is("healthy", "minor")
    elif $hurt or $verdict.severity == "serious" then
      severity_is("serious"), cause_is_staged,
      (select([$verdict.advice[]?] == []) | "there is no advice")
    else empty end;

  $staged + {
    severity: $verdict.severity,
    verdict: $verdict.cause,
    summary: $verdict.summary,
    advice: $verdict.advice,
    harm: $jvm.harm,
    span_ms: $jvm.span_ms,
    blame: (if $staged.guilty == [] then null else $share end),
    $lost,
    $hurt,
    faults: [
      if $jvm == null then "the JVM is not in the report"
      elif $staged.program then program_faults
      else incident_faults end
    ]
  }
| del(.guilty, .mentions, .damage)
