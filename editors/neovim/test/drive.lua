-- The user of a headless Neovim, for e2e/editors/clients_test.go. It types $COMMAND, and writes what it saw to
-- seen.json once the run is done or an error is shown. Lua's own errors end Neovim with the code 1.
local seen = { notices = '' }

local function finish()
  seen.quickfix = vim.iter(vim.fn.getqflist()):map(function(item)
    return ('%s:%d:%s:%s\n'):format(vim.api.nvim_buf_get_name(item.bufnr), item.lnum, item.type, item.text)
  end):join('')
  seen.history = vim.fn.histget('input')
  vim.fn.writefile({ vim.json.encode(seen) }, 'seen.json')
  vim.cmd('qall!')
end

vim.notify = function(message, level)
  seen.notices = seen.notices .. message .. '\n'
  if level == vim.log.levels.ERROR then
    finish()
  end
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

vim.api.nvim_create_autocmd('User', {
  pattern = 'SlipwayDone',
  callback = function(event)
    seen.output = text(event.data.buffer)
    finish()
  end,
})

vim.api.nvim_create_autocmd('CmdlineEnter', {
  callback = function()
    vim.api.nvim_input(vim.env.KEYS)
  end,
})

-- A job that prints "waits for X" goes on once the file X exists, which shows that its output is live.
-- One that waits for "cancel" is cancelled, once.
vim.api.nvim_create_autocmd('BufWinEnter', {
  pattern = 'slipway://*',
  callback = function(event)
    vim.api.nvim_buf_attach(event.buf, false, {
      on_lines = vim.schedule_wrap(function()
        for awaited in text(event.buf):gmatch('waits for (%w+)\n') do
          if awaited == 'cancel' and not vim.uv.fs_stat(awaited) then
            vim.cmd('SlipwayCancel')
          end
          vim.fn.writefile({}, awaited)
        end
      end),
    })
  end,
})

---Debugs the launch "solve" with nvim-dap, up to a breakpoint in the current buffer.
---@param line integer
function _G.DebugTo(line)
  local dap = require('dap')
  dap.listeners.after.scopes.test = function(session)
    session:evaluate('answer', function(err, result)
      seen.output = ('line %d: %s'):format(session.current_frame.line, err and tostring(err) or result.result)
      dap.terminate({ on_done = vim.schedule_wrap(finish) })
    end)
  end
  vim.api.nvim_win_set_cursor(0, { line, 0 })
  dap.toggle_breakpoint()
  dap.continue()
end

local schedule = vim.schedule
vim.schedule = function(callback)
  schedule(function()
    xpcall(callback, function(err)
      io.stderr:write(debug.traceback(err))
      vim.cmd('cquit')
    end)
  end)
end

vim.schedule(function()
  assert(vim.v.errmsg == '', vim.v.errmsg)
  vim.cmd(vim.env.COMMAND)
end)
