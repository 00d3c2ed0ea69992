-- Runs Slipway's saved launches from Neovim, on Neovim's own JSON-RPC client.
local M = {}

---@class slipway.Run
---@field name string
---@field buffer integer
---@field revision integer of the newest copy of the job
---@field summary? string what the user was last told
---@field messages? table[] what the quickfix list was last given

local service ---@type vim.lsp.rpc.PublicClient?
local runs = {} ---@type table<string, slipway.Run> by the job's id
local latest ---@type string? the id of the job that was run last

---@param message string
local function fail(message)
  vim.notify('slipway: ' .. message, vim.log.levels.ERROR)
end

---Takes in a copy of a job, unless a newer one came first.
---@param job table
local function changed(job)
  local run = runs[job.id]
  if not run or job.revision < run.revision then
    return
  end
  run.revision = job.revision
  local summary = run.name .. ': ' .. job.state
  for _, key in ipairs({ 'exitCode', 'signal', 'reason' }) do
    summary = summary .. (job[key] and (', %s %s'):format(key, job[key]) or '')
  end
  summary = summary .. (job.stale and ' (stale)' or '')
  if summary ~= run.summary then
    run.summary = summary
    vim.notify(summary, (job.state == 'failed' or job.state == 'lost') and vim.log.levels.WARN or vim.log.levels.INFO)
  end
  if job.messages and not vim.deep_equal(job.messages, run.messages) then
    run.messages = job.messages
    vim.fn.setqflist({}, ' ', {
      title = 'slipway',
      items = vim.tbl_map(function(m)
        return { filename = m.file, lnum = m.line, col = m.column, type = (m.severity or ''):sub(1, 1), text = m.message }
      end, job.messages),
    })
  end
end

---@param page table
local function outputted(page)
  local run = runs[page.id]
  if run and vim.api.nvim_buf_is_loaded(run.buffer) then
    vim.api.nvim_buf_set_text(run.buffer, -1, -1, -1, -1, vim.split(page.text, '\r?\n'))
  end
end

local dispatchers = {
  notification = function(method, params)
    if method == 'job/changed' then
      changed(params)
    elseif method == 'job/outputted' then
      outputted(params)
    end
  end,
  server_request = function(method, prompt)
    if method ~= 'auth/prompt' then
      return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.MethodNotFound)
    end
    -- Esc gives vim.NIL, and Ctrl-C raises an error. No answer ends the login.
    local ask = prompt.echo and vim.fn.input or vim.fn.inputsecret
    local ok, answer = pcall(ask, { prompt = vim.trim(prompt.message) .. ' ', cancelreturn = vim.NIL })
    return { answer = ok and answer or vim.NIL }
  end,
  on_exit = vim.schedule_wrap(function()
    service, runs = nil, {}
    if vim.v.exiting == vim.NIL then
      fail('the service has ended; its jobs go on, and the next command starts it again')
    end
  end),
}

---Sends any request, and starts the service if need be.
---@param method string
---@param params table?
---@param on_result fun(result: table)
---@param on_error? fun(message: string) by default the message is shown
function M.request(method, params, on_result, on_error)
  if not service then
    service = vim.lsp.rpc.start({ 'slipway', 'serve' }, dispatchers)
    M.request('initialize', { capabilities = { prompts = true } }, function() end)
  end
  service.request(method, params, function(err, result)
    if err then
      (on_error or fail)(err.message)
    else
      on_result(result)
    end
  end)
end

---@return string folder the nearest that has a slipway.toml
function M.project()
  return vim.fs.root(0, 'slipway.toml') or vim.fn.getcwd()
end

---Runs a saved launch, with its output in a new window.
---@param name string
function M.run(name)
  -- With an id of our own, notifications can be told from those of other jobs.
  local id = vim.text.hexencode(assert(vim.uv.random(4))):lower()
  local params = { id = id, directory = M.project(), saved = name, follow = true }
  local buffer = vim.api.nvim_create_buf(true, true)
  vim.api.nvim_buf_set_name(buffer, ('slipway://%s/%s'):format(name, id))
  vim.api.nvim_open_win(buffer, false, { split = 'below' })
  vim.b[buffer].slipway_job = id
  runs[id] = { name = name, buffer = buffer, revision = 0 }
  M.request('job/run', params, function(ran)
    for _, warning in ipairs(ran.job.warnings or {}) do
      vim.notify(name .. ': ' .. warning, vim.log.levels.WARN)
    end
    changed(ran.job)
    runs[id] = nil
    vim.api.nvim_exec_autocmds('User', { pattern = 'SlipwayDone', data = { job = ran.job, buffer = buffer } })
  end, function(message)
    -- A launch that was refused has no output to show.
    if runs[id] and runs[id].revision == 0 and vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
    runs[id] = nil
    fail(message)
  end)
  if vim.fn.getqflist({ title = true }).title == 'slipway' then
    vim.fn.setqflist({}, 'r', { items = {} })
  end
  latest = id
end

function M.setup()
  vim.api.nvim_create_user_command('SlipwayRun', function(command)
    M.run(command.args)
  end, { nargs = 1, desc = 'Run a launch of slipway.toml' })
  vim.api.nvim_create_user_command('SlipwayCancel', function()
    local id = vim.b.slipway_job or latest
    if not id then
      return fail('no job was run from here')
    end
    M.request('job/cancel', { id = id }, changed)
  end, { desc = "Cancel this buffer's job, or else the latest" })
end

return M
