-- For wrk: POST each line of the file given after `--`, in turn. They are formatted before the clock starts.
local requests, sent = {}, 0

function init(arguments)
    for body in io.lines(arguments[1]) do
        requests[#requests + 1] = wrk.format("POST", nil, nil, body)
    end
end

function request()
    sent = sent % #requests + 1
    return requests[sent]
end
