-- wrk's script: wrk ... URL -- tomcat|opensearch eager|thinking. It ends with one line of JSON.

local programs = {}
-- Long enough to keep a server that is not yet warm below saturation.
local think_ms = { tomcat = 10, opensearch = 200 }

-- Stores a form in the session, which is a new one each time unless wrk is given a cookie.
function programs.tomcat()
  wrk.headers["Content-Type"] = "application/x-www-form-urlencoded"
  local form = wrk.format("POST", "/examples/servlets/servlet/SessionExample", nil,
    "dataname=basket&datavalue=" .. string.rep("x", 1000))
  return function() return form end
end

-- One request in ten overwrites a document, so the index keeps its size.
function programs.opensearch()
  wrk.headers["Content-Type"] = "application/json"
  return function()
    local word = math.random(100)
    if math.random(10) == 1 then
      return wrk.format("PUT", "/lab/_doc/" .. math.random(5000), nil,
        string.format('{"text": "word%d again", "shop": %d}', word, word % 20))
    end
    return wrk.format("POST", "/lab/_search", nil, string.format(
      '{"query": {"match": {"text": "word%d"}}, "aggs": {"shops": {"terms": {"field": "shop"}}}}', word))
  end
end

function init(args)
  request = programs[args[1]]()
  if args[2] == "thinking" then
    delay = function() return math.random(2 * think_ms[args[1]]) end
  end
end

function done(summary, latency)
  local function ms(us) return summary.requests > 0 and us / 1000 or "null" end
  local errors = summary.errors
  print(string.format('{"per_s": %.1f, "p50_ms": %s, "p99_ms": %s, "max_ms": %s, "errors": %d}',
    (summary.requests - errors.status) / summary.duration * 1e6,
    ms(latency:percentile(50)), ms(latency:percentile(99)), ms(latency.max),
    errors.status + errors.connect + errors.read + errors.write + errors.timeout))
end
