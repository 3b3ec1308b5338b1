# Compares gcwhy's JSON report with what was staged, which is in $truth[0].
$truth[0] as $staged
| (.jvms[] | select(.pid == $staged.pid)) as $jvm
| $jvm.verdict as $verdict
| [$verdict, $verdict.other_findings[]?] as $findings
| ([$findings[] | select(.cause == $staged.causes[0]) | .culprits[]?
    | select(.pid | IN($staged.guilty[])) | .share] | add // 0) as $share
| $staged + {
    verdict: $verdict.cause,
    summary: $verdict.summary,
    advice: $verdict.advice,
    blame: (if $staged.guilty == [] then null else $share end),
    faults: [
      (select($jvm.phases == []) | "no GC phase was seen"),
      (select($verdict.cause | IN($staged.causes[]) | not) | "the verdict is \($verdict.cause)"),
      ($staged.causes - [$findings[].cause] | .[] | "\(.) is not shown"),
      (select($staged.guilty != [] and $share < 0.85) | "the guilty have \($share) of the blame"),
      ($staged.mentions[] as $text | select($verdict | tojson | contains($text) | not)
        | "the verdict does not mention \($text)"),
      (select($staged.damage and ([$verdict.damage[]?] == [])) | "no damage is shown")
    ]
  }
| del(.guilty, .mentions, .damage)
