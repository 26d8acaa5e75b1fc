// The driver's entry point.

if (process.argv[2] === '--version') {
  // playwright-go runs the driver once just for this, which would cost a third of a second.
  console.log(require('../playwright/package/package.json').version);
} else {
  require('node:module').enableCompileCache?.();
  tapBrowsers(require('node:child_process'), require('node:fs'), require('node:net'));
  require('../playwright/package/cli.js');
}

// A browser that is launched with this flag talks to the host, which passes on what is the driver's. See internal/devtap.
function tapBrowsers(processes, files, { Socket }) {
  const FLAG = '--bridle-tap=';
  const { spawn } = processes;
  processes.spawn = (command, args, options) => {
    const flag = args?.find?.((arg) => String(arg).startsWith(FLAG));
    if (!flag) return spawn(command, args, options);
    const folder = flag.slice(FLAG.length);
    const open = (name, mode) => files.openSync(`${folder}/${name}`, mode);
    const ends = [open('to-browser', 'r'), open('from-browser', 'w')];
    const own = [new Socket({ fd: open('from-driver', 'w'), readable: false }), new Socket({ fd: open('to-driver', 'r'), writable: false })];
    files.rmSync(folder, { recursive: true });
    const browser = spawn(command, args.filter((arg) => arg !== flag), { ...options, stdio: [...options.stdio.slice(0, 3), ...ends] });
    ends.forEach((end) => files.closeSync(end));
    browser.stdio.splice(3, 2, ...own);
    browser.once('exit', () => own.forEach((socket) => socket.destroy()));
    return browser;
  };
}
